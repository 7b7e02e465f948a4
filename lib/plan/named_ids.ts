/** Checks the objects that a deployment refers to but does not own: by a literal id, or through a look-up. */
import { keyOf, placeOf } from "../model/declaration.ts";
import { isPublic } from "../model/parse.ts";
import { formatLocation } from "../model/provider.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { linksAt, type LinkTraits } from "../model/traits.ts";
import { canonical, formatPath, mapLeaves, someLeaf } from "../model/values.ts";
import { identityOf, observed } from "../runtime/instance.ts";
import type { Session } from "../runtime/sessions.ts";
import { failOn, isInterruption, messageOf, type Problem } from "../util/errors.ts";
import type { ChangeSet } from "./change_set.ts";
import { type Decision, makesObject } from "./decision.ts";

interface PlainId {
  readonly id: string;
  readonly decision: Decision;
  readonly prop: string;
  /** A type that the id may belong to. */
  readonly kind: string;
}

/**
 * Fails if a step would send an id that names nothing. Each type is asked once in each location, and only about ids
 * that are new. Returns a warning for each question that could not be answered.
 */
export async function checkPlainIds(changes: ChangeSet, otherTypes: () => Promise<ResourceType[]>): Promise<string[]> {
  const { runtime, types } = changes.input;
  const plainIds = findPlainIds(changes);
  if (plainIds.length === 0) return [];
  const known = new Map([...(await otherTypes()).map((type) => [type.name, type] as const), ...types]);
  const problems: Problem[] = [];
  const warnings: string[] = [];
  const ask = async (type: ResourceType, session: Session, group: readonly PlainId[]): Promise<void> => {
    const ids = [...new Set(group.map(({ id }) => id))];
    try {
      const missing = new Set(await type.behaviour.missing!(runtime.context(session), ids));
      for (const { id, decision, prop } of group.filter(({ id }) => missing.has(id))) {
        const message = `There is no ${id} in ${formatLocation(session.location) || "this place"}. ` +
          "Check the id, and the provider's settings.";
        problems.push({ ...placeOf(decision.node.declaration), prop, message });
      }
    } catch (error) {
      if (isInterruption(error)) throw error;
      const reason = runtime.environment.redactor.clean(messageOf(error));
      warnings.push(`The plain ids of the type ${type.name} could not be checked: ${reason}`);
    }
  };
  await Promise.all([...Map.groupBy(plainIds, ({ kind }) => known.get(kind))].flatMap(([type, ofType]) => {
    if (!type?.behaviour.missing) return [];
    const near = ofType.filter(({ decision }) => decision.session.provider === type.provider.name);
    const bySession = Map.groupBy(near, ({ decision }) => runtime.sessions.sessionFor(type, decision.session));
    return Array.from(bySession, ([session, group]) => ask(type, session, group));
  }));
  failOn(problems.toSorted((a, b) => canonical(a) < canonical(b) ? -1 : 1));
  return warnings.sort();
}

function findPlainIds({ decisions, inventory, answers }: ChangeSet): PlainId[] {
  const busy = [...decisions.values()].filter(({ action }) => action !== "keep");
  if (busy.length === 0) return [];
  const ours = new Set([...inventory, ...busy.flatMap(({ current }) => current ?? [])].map(({ record }) => record.id));
  // Where ids are built from names, a literal id may refer to an object that this plan creates.
  const coming = new Set(busy.filter(makesObject).flatMap(namesOf));
  const found: PlainId[] = [];
  for (const decision of busy) {
    const { node, session, desired, differences, current } = decision;
    // A `dependsOn` target that changes may create the object, as a command can.
    const waits = node.edges.some(({ prop, target }) =>
      prop === "" && decisions.get(target.address)?.action !== "keep"
    );
    if (waits) continue;
    const lookedUp = node.lookups.flatMap(({ target, link }) => {
      const answer = answers.get(keyOf(target));
      return link && answer?.session === session ? answer.output("id").value : [];
    });
    for (const key of makesObject(decision) ? desired.given : differences.map(({ key }) => key)) {
      if (desired.secret.has(key)) continue;
      const held = current && !makesObject(decision) ? observed(current)[key] : undefined;
      mapLeaves(desired.props[key], (id, path) => {
        if (typeof id !== "string" || ours.has(id) || lookedUp.includes(id)) return;
        const links = linksAt(node.type.schema, path).filter(isChecked);
        if (links.length === 0 || coming.has(id.split(/[/:]/).at(-1)) || someLeaf(held, (leaf) => leaf === id)) return;
        const kinds = new Set(links.flatMap(({ types }) => types));
        for (const kind of kinds) found.push({ id, decision, prop: formatPath(path), kind });
      }, [key]);
    }
  }
  return found;
}

function namesOf({ node: { type }, target }: Decision): unknown[] {
  return [...type.props].filter(([key, { link }]) => !link && isPublic(type, key)).map(([key]) => target[key]);
}

function isChecked({ foreign, anywhere, by = ["id"] }: LinkTraits): boolean {
  return by[0] === "id" && !(foreign ?? anywhere);
}

/** Look-ups that find an object which this plan deletes. Their users would break, and the next plan would fail. */
export function findLookupsOfDeleted({ graph, answers, removed }: ChangeSet): Problem[] {
  if (answers.size === 0) return [];
  const deleted = new Map(
    [...removed].filter(([, action]) => action === "delete").map(([each]) => [identityOf(each), each]),
  );
  return [...answers].flatMap(([key, { session, output }]) => {
    const { type, declaration } = graph.lookups.get(key)!;
    const object = session && deleted.get(canonical([type.lookup!.standsFor, session.location, output("id").value]));
    if (!object) return [];
    const { id, address } = object.record;
    const message = `It finds ${id}, which this plan deletes as ${address}. Refer to that resource instead. ` +
      "To keep the object and only look it up, apply it with `retain` first.";
    return [{ ...placeOf(declaration), message }];
  });
}
