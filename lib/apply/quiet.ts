/** A command may transform a secret so that no mask matches, so the output of a step with secrets is not shown at all. */
import { holdsSensitive } from "../model/sensitive.ts";
import type { Work } from "../plan/step.ts";
import type { ResourceInstance } from "../runtime/instance.ts";

/** Whether a step has a secret input or output. Access props do not count. */
export function touchesSecrets(work: Work, object: ResourceInstance | undefined): boolean {
  const decision = "decision" in work ? work.decision : undefined;
  const type = decision?.node.type ?? object?.type;
  if (!type) return false;
  // The record also has the inputs that turned out to be secret only in this run.
  const inputs = [...decision?.desired.secret ?? [], ...object?.record.secret.props ?? []];
  return inputs.some((key) => !type.props.get(key)?.access) ||
    type.outputs.entries().some(([key, { captured, schema }]) =>
      decision?.node.secretOutputs.has(key) || (captured && holdsSensitive(schema))
    );
}
