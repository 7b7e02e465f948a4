import type { StepContext } from "../model/definition.ts";
import { DavitError } from "../model/errors.ts";
import type { Props } from "../model/values.ts";
import type { AnyLive, Incarnation } from "../world/incarnation.ts";
import type { Voice } from "../world/world.ts";
import type { Run } from "./run.ts";

/** What a type's functions get for a step on an object that exists. */
export function stepContext(
  { world, footprints }: Run,
  object: Incarnation,
  voice: Voice,
): StepContext<Props, Props, unknown> {
  const ctx = world.context(object.session!, voice);
  const { patience } = object.type.does;
  const read = (): Promise<AnyLive | undefined> => world.read(object);
  return {
    ...ctx,
    read,
    until: (what, test, timeout = patience) =>
      ctx.poll(what, async () => {
        const live = await read();
        if (live?.broken) throw new DavitError(live.broken);
        if (!live && !world.isFresh(object.record.id!)) throw new DavitError(`${object.record.id} has disappeared.`);
        return live && !live.pending && (test?.(live) ?? true) && live;
      }, timeout),
    async untilGone(timeout = patience): Promise<void> {
      await ctx.poll(`${object.record.id} to be deleted`, async () => !await read(), timeout);
    },
    overlap: async (neighbours, subject) => (await footprints.overlap(object, neighbours, subject)).keys,
  };
}
