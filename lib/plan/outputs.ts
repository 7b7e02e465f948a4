/** The deployment's own outputs: the exports that are not resources. */
import { evaluate, type Outputs } from "../model/evaluate.ts";
import type { Graph } from "../model/graph.ts";
import type { Redactor } from "../model/redactor.ts";
import { equal, findUnstorable, mapLeaves, mapValues } from "../model/values.ts";
import type { OutputValues } from "../state/sealing.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { literalMark, toJson } from "./describe/values.ts";
import type { ValueChange } from "./plan.ts";

export function evaluateOutputs(graph: Graph, outputs: Outputs, redactor: Redactor): OutputValues {
  return mapValues(graph.outputs, (tree, name) => {
    const masks = new Set<string>();
    try {
      const output = evaluate(tree, outputs, masks);
      const odd = output.value !== undefined && findUnstorable(mapLeaves(output.value, (leaf) => leaf ?? null));
      if (odd) throw new DavitError(odd);
      // As JSON will store it: undefined in a list becomes null.
      const value = mapLeaves(output.value, (leaf, path) => typeof path.at(-1) === "number" ? leaf ?? null : leaf);
      return { ...output, value };
    } catch (cause) {
      throw new DavitError([{ address: `export ${name}`, message: messageOf(cause) }], { cause });
    } finally {
      redactor.learn(masks);
    }
  });
}

export function outputChanges(before: OutputValues, after: OutputValues, redactor: Redactor): ValueChange[] {
  return Object.keys({ ...after, ...before }).flatMap((path): ValueChange[] => {
    const was = before[path];
    const is = after[path];
    if (equal(was?.value, is?.value) && Boolean(was?.secret) === Boolean(is?.secret)) return [];
    if (was?.secret || is?.secret) return [{ path, secret: true }];
    const shown = { before: toJson(was?.value, redactor), after: toJson(is?.value, redactor) };
    return [{ path, ...shown, ...literalMark([was?.value, is?.value]) }];
  });
}
