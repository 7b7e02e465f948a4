/** Reads deployed objects for a program's own use, each with a context to make calls with. */
import { matcher } from "../model/address.ts";
import type { Context } from "../model/context.ts";
import type { Constructor } from "../model/define.ts";
import { typeOf } from "../model/resource_type.ts";
import type { Subject } from "../model/subject.ts";
import type { Props } from "../model/values.ts";
import { selectTargets } from "../plan/targets.ts";
import { subjectOf } from "../runtime/instance.ts";
import { refresh } from "../runtime/refresh.ts";
import { DavitError } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import { graphIfAny, loadInput, type PlanOptions } from "./planning.ts";
import type { Setup } from "./setup.ts";

export interface Reached<Outputs> {
  /** Freshly read, with secrets in the clear. */
  readonly subject: Subject<Props, Outputs>;
  readonly ctx: Context<unknown>;
}

/** A glob may leave out the type, so that `web*` finds `TYPE.web1`. */
export async function reach<Written, Outputs>(
  setup: Setup,
  constructor: Constructor<string, Written, Outputs>,
  { target = [], exclude = [], signal }: Pick<PlanOptions, "target" | "exclude" | "signal">,
): Promise<Reached<Outputs>[]> {
  const type = typeOf(constructor)!.name;
  const { graph } = await graphIfAny(setup);
  const input = { ...await loadInput(setup, graph, signal), moves: new Map() };
  const all = [
    ...new Set(input.records.filter((record) => record.type === type && record.id).map(({ address }) => address)),
  ];
  const matching = (glob: string): string[] => {
    const found = all.filter(matcher([glob, `${type}.${glob}`]));
    if (found.length > 0) return found;
    const hint = didYouMean(glob, all.flatMap((address) => [address, address.slice(type.length + 1)]));
    throw new DavitError(`State holds no ${type} that matches "${glob}".${hint || " Apply the deployment first."}`);
  };
  const excluded = new Set(exclude.flatMap(matching));
  const addresses = [...new Set((target.length > 0 ? target : ["*"]).flatMap(matching))].filter((a) => !excluded.has(a))
    .sort();
  if (addresses.length === 0) return [];

  const { inventory } = await refresh(
    input,
    selectTargets(input, { target: addresses }).reads,
  );
  return addresses.map((address) => {
    const object = inventory.current(address);
    if (!object) throw new DavitError(`${address} is gone. Apply the deployment to make it again.`);
    return { subject: subjectOf(object) as Subject<Props, Outputs>, ctx: input.runtime.context(object.session!) };
  });
}
