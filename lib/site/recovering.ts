/** `state recover`: rebuilds records from the cloud's marks and the code. It changes no object. */
import { Journal } from "../apply/journal.ts";
import { hasUnknown, pick } from "../model/values.ts";
import { evaluateOutputs } from "../plan/outputs.ts";
import { lookupsOfExports } from "../plan/reads.ts";
import { rebuild } from "../plan/recover.ts";
import type { Recovery } from "../plan/recovery.ts";
import { refresh } from "../runtime/refresh.ts";
import { siblingsOf } from "../runtime/types.ts";
import type { Lease, LockOptions } from "../state/lease.ts";
import { hasSecrets, openOutputs } from "../state/sealing.ts";
import { Writer } from "../state/writer.ts";
import { loadInput } from "./planning.ts";
import type { Setup } from "./setup.ts";

export interface RecoverOptions extends LockOptions {
  /** Called with what was found, before anything is written. Throw to stop. */
  readonly confirm?: (found: Recovery) => void | Promise<void>;
}

export async function recover(setup: Setup, lease: Lease, options: RecoverOptions): Promise<Recovery> {
  const { store, locker, vault, redactor, origin } = setup;
  const input = await loadInput(setup, await setup.code.graph(), options.signal);
  const { graph, snapshot } = input;
  const refreshed = await refresh(input, () => true);
  const otherTypes = await siblingsOf(input.types.values(), setup.code.builtins);
  const { changed, superseded, stateId, ...found } = await rebuild(input, refreshed, otherTypes);
  await options.confirm?.(found);
  if (changed.length === 0) return found;

  const { inventory, lookups } = refreshed;
  await lookups.answer(lookupsOfExports(graph, {}), inventory.outputs, inventory.answers);
  const evaluated = evaluateOutputs(graph, inventory.outputs, redactor);
  const outputs = {
    ...await openOutputs(snapshot.outputs, vault),
    ...pick(evaluated, (name) => evaluated[name].value !== undefined && !hasUnknown(evaluated[name].value)),
  } as typeof evaluated;
  if (changed.some(({ record }) => hasSecrets(record)) || Object.values(outputs).some(({ secret }) => secret)) {
    await vault.prepare();
  }
  const runChanges = {
    counts: { recover: found.recovered.length },
    changes: found.recovered.map(({ address }) => ({ address, action: "recover" })),
  };
  await origin.remember(lease);
  await locker.recorded(lease, "state recover", () => runChanges, async () => {
    const journal = new Journal(
      new Writer(store, lease, { ...snapshot, meta: { ...snapshot.meta, id: stateId } }),
      vault,
      inventory,
    );
    await Promise.all([
      ...superseded.map((object) => journal.remove(object)),
      ...changed.map((object) => journal.put(object, object.record)),
    ]);
    await journal.setOutputs(outputs);
  });
  return found;
}
