/** `adopt`: finds and reads the object that a resource is to take over. */
import { textsOf } from "../model/evaluate.ts";
import { adoptionToken, isAdoptionToken, spells } from "../model/mark.ts";
import type { Node } from "../model/node.ts";
import { formatLocation } from "../model/provider.ts";
import { holdsSensitive, sensitiveParts } from "../model/sensitive.ts";
import { hasUnknown } from "../model/values.ts";
import { isTombstone } from "../state/record.ts";
import { DavitError } from "../util/errors.ts";
import { findInherited, withoutInherited } from "./inherited.ts";
import { type ResourceInstance, withOutcome, withSecrets } from "./instance.ts";
import type { Inventory } from "./inventory.ts";
import { type Desired, newRecord } from "./recording.ts";
import type { Read, Runtime } from "./runtime.ts";
import type { Session } from "./sessions.ts";

/** Whether the props that identify the object are known. */
export function isIdentified({ type }: Node, { props }: Desired): boolean {
  return [...type.props].every(([key, { handler, derived, inert }]) =>
    handler || (derived && inert) || !hasUnknown(props[key])
  );
}

/** Undefined if `adopt: true` finds nothing, in which case the object is created. */
export async function findAdoptee(
  node: Node,
  desired: Desired,
  session: Session,
  runtime: Runtime,
  inventory: Inventory,
): Promise<ResourceInstance | undefined> {
  const { type, options: { adopt } } = node;
  const id = typeof adopt === "string"
    ? adopt
    : isIdentified(node, desired) && await type.behaviour.locate!(runtime.context(session), desired.props);
  if (!id) return undefined;

  const object = await readCandidate({ node, desired, session, inventory, token: adoptionToken() }, id, runtime);
  if (!object) {
    if (adopt === true || inventory.at(node.address).some(({ record }) => isTombstone(record))) return undefined;
    throw new DavitError(
      `There is no ${id} to adopt in ${formatLocation(session.location) || "this place"}. ` +
        "Check the id, or remove `adopt` to make a new one.",
    );
  }
  const live = object.live!;
  if (live.broken) throw new DavitError(`${id} cannot be adopted: ${live.broken}`);
  if (live.mark?.owner !== undefined && !spells(live.mark.owner, runtime.environment.owner)) {
    throw new DavitError(
      `${id} carries the mark of another deployment (${live.mark.owner}). Once that has let go of it ` +
        "(`davit state forget`), remove the mark from the object and try again.",
    );
  }
  object.record = { ...object.record, adopted: true };
  return object;
}

interface CandidateInput {
  readonly node: Node;
  readonly desired: Desired;
  readonly session: Session;
  readonly inventory: Inventory;
  /** Default: a new one. */
  readonly token?: string;
}

/** Reads an object that has no record as if it were this resource's. Undefined if it is not there. */
export async function readCandidate(
  { node, desired, session, inventory, token }: CandidateInput,
  id: string,
  runtime: Runtime,
  read: Read = runtime.read,
): Promise<ResourceInstance | undefined> {
  const { type } = node;
  const record = { ...newRecord(node, desired, session, inventory, 0, token), status: "created", id } as const;
  const object: ResourceInstance = { type, session, record };
  const whole = await read(object);
  if (!whole) return undefined;
  const inherited = node.options.adopt || isAdoptionToken(token)
    ? findInherited(type, desired.props, whole)
    : undefined;
  const live = object.live = withoutInherited({ ...record, inherited }, whole);
  const sensitive = Object.keys(live.props).filter((key) =>
    type.props.has(key) && holdsSensitive(type.props.get(key)!.schema)
  );
  const found = withOutcome({ ...record, inherited, props: { ...record.props, ...live.props } }, live);
  object.record = withSecrets(type, found, sensitive, textsOf(sensitiveParts(type.schema, live.props)));
  runtime.track(object);
  return object;
}
