/** Reads the text that an update changes and no prop holds, so that the plan can show it. */
import { placeOf } from "../model/declaration.ts";
import type { Sides } from "../model/subject.ts";
import { observed, subjectOf } from "../runtime/instance.ts";
import { attemptAll } from "../util/errors.ts";
import type { ChangeSet } from "./change_set.ts";
import type { Decision } from "./decision.ts";

export type Contents = ReadonlyMap<Decision, Readonly<Record<string, Sides>>>;

export async function readContents({ decisions, cache, input: { runtime } }: ChangeSet): Promise<Contents> {
  const updates = [...decisions.values()].filter((decision) =>
    decision.action === "update" && decision.node.type.behaviour.contents && !hasSecretProp(decision)
  );
  return new Map(
    await attemptAll(updates, async (decision) => {
      const { node, session, current, target, differences } = decision;
      const before = observed(current!);
      const changed = (key: string): boolean => differences.some((each) => each.key === key);
      const update = { ...subjectOf(current!), props: target, before, planned: before, changed };
      const contents = await node.type.behaviour.contents!(runtime.context(session, undefined, cache), update);
      return [decision, contents ?? {}] as const;
    }, ({ node }) => placeOf(node.declaration)),
  );
}

/** Whether a prop is secret before or after the update. Access props do not count. */
function hasSecretProp({ node, desired, current }: Decision): boolean {
  return [...desired.secret, ...current!.record.secret.props].some((key) => !node.type.props.get(key)?.access);
}
