import type { StepContext } from "../model/context.ts";
import type { Props } from "../model/values.ts";
import type { AnyLive, ResourceInstance } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { DavitError } from "../util/errors.ts";
import type { Run } from "./run.ts";

/** What a type's functions get for a step on an object that exists. */
export function stepContext(
  { runtime, footprints }: Run,
  object: ResourceInstance,
  reporter: StepReporter,
): StepContext<Props, Props, unknown> {
  const ctx = runtime.context(object.session!, reporter);
  const { patience } = object.type.behaviour;
  const read = (): Promise<AnyLive | undefined> => runtime.read(object);
  return {
    ...ctx,
    read,
    until: (what, test, timeout = patience) =>
      ctx.poll(what, async () => {
        const live = await read();
        if (live?.broken) throw new DavitError(live.broken);
        if (!live && !runtime.isFresh(object.record.id!)) throw new DavitError(`${object.record.id} has disappeared.`);
        return live && !live.pending && (test?.(live) ?? true) && live;
      }, timeout),
    async untilGone(timeout = patience): Promise<void> {
      await ctx.poll(`${object.record.id} to be deleted`, async () => !await read(), timeout);
    },
    overlap: async (peers, subject) => (await footprints.overlap(object, peers, subject)).keys,
  };
}
