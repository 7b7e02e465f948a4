/** Tells the redactor and the records which values are secret. */
import { evaluate, masksOf } from "../model/evaluate.ts";
import type { Graph } from "../model/graph.ts";
import { nothingKnown } from "../model/node.ts";
import { sensitiveParts } from "../model/sensitive.ts";
import { isPlainObject, sorted } from "../model/values.ts";
import { asMasks, type StateRecord } from "../state/record.ts";
import { NO_ITEMS } from "../util/empty.ts";
import type { ResourceInstance } from "./instance.ts";
import type { Sessions } from "./sessions.ts";

/** Registers every declared secret, even outside the run's targets, since any command may print any of them. */
export function learnDeclaredSecrets(graph: Graph, sessions: Sessions): void {
  const { redactor, defaults } = sessions.environment;
  const masks = new Set<string>();
  const ifValid = (read: () => unknown): void => {
    try {
      read();
    } catch {
      // The run that uses this value reports what is wrong with it.
    }
  };
  for (const [key, { type, masks: own }] of [...graph.nodes, ...graph.lookups]) {
    redactor.learn(own);
    ifValid(() => sessions.settingsOf(type.provider, graph.configs.get(key)));
  }
  const trees = [
    graph.outputs,
    ...defaults.map(({ settings }) => settings),
    ...graph.unexported.map(({ props }) => props),
  ];
  for (const tree of trees.filter(isPlainObject).flatMap(Object.values)) {
    ifValid(() => evaluate(tree, nothingKnown, masks));
  }
  redactor.learn(masks);
}

/** Marks as secret the outputs that the code wraps in `secret()`, and adds their values to the record's masks. */
export function withWrappedOutputs(record: StateRecord, graph: Graph): StateRecord {
  const keys = graph.nodes.get(record.address)?.secretOutputs;
  if (!keys?.size) return record;
  const wrapped = [...keys];
  return {
    ...record,
    secret: { ...record.secret, outputs: [...new Set([...record.secret.outputs, ...wrapped])].sort() },
    masks: asMasks(sorted([...record.masks ?? [], ...masksOf(wrapped.map((key) => record.outputs[key]))])),
  };
}

/**
 * The strings to mask for a record. An output that is secret only because of its inputs is left out: it may hold
 * ordinary words, and the inputs are masked anyway.
 */
export function secretsOf({ type, record }: Pick<ResourceInstance, "type" | "record">): readonly string[] {
  const { masks = NO_ITEMS } = record;
  if (record.secret.outputs.length === 0) return masks;
  const sensitive = record.secret.outputs.flatMap((key) => {
    const schema = type.outputs.get(key)?.schema;
    return schema ? sensitiveParts(schema, record.outputs[key]) : [];
  });
  return [...masks, ...masksOf(sensitive)];
}
