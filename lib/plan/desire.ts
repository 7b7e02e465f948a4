/** Works out what a resource should be: its props evaluated, validated, completed and resolved. */
import { wholeOf } from "../model/address.ts";
import type { Context, Occasion } from "../model/definition.ts";
import { DavitError, failOn, isInterruption, messageOf } from "../model/errors.ts";
import type { Outputs } from "../model/evaluate.ts";
import { ignores, type Node } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import type { Redactor } from "../model/redactor.ts";
import { placeOf } from "../model/resource.ts";
import { canonical, equal, hasUnknown, isUnknown, type Props, Unknown, upsert } from "../model/values.ts";
import { type Incarnation, subjectOf } from "../world/incarnation.ts";
import type { Inventory } from "../world/inventory.ts";
import type { Desired } from "../world/recording.ts";
import { heldProps } from "./confinement.ts";

export interface Circumstances {
  readonly outputs: Outputs;
  readonly ctx: Context<unknown>;
  readonly redactor: Redactor;
  /** The object at the address. */
  readonly current?: Incarnation;
  readonly inventory: Inventory;
  /** A new object is made, so nothing stays pinned. */
  readonly anew: boolean;
  readonly request?: string;
  /** At apply: what the plan knew stays as it was, and only the rest is worked out. */
  readonly planned?: Desired;
  /** Answers of resolvers, for a planner that asks more than once. */
  readonly resolved?: Map<string, Promise<unknown>>;
}

export async function desire(node: Node, circumstances: Circumstances): Promise<Desired> {
  const { type } = node;
  const { outputs, ctx: { client, location }, current, planned, redactor } = circumstances;
  const { props, given, secret, masks, problems } = parseProps(type, node.props, outputs);
  redactor.learn(masks);
  failOn(problems.map(({ prop, message }) => ({ ...placeOf(node.declaration), prop, message })));

  const held = heldProps(type, circumstances.request);
  for (const key of held) {
    const { record } = current!;
    props[key] = record.props[key];
    given[record.given.includes(key) ? "add" : "delete"](key);
    secret[record.secret.props.includes(key) ? "add" : "delete"](key);
  }
  const isFixed = (key: string): boolean => held.has(key) || (planned !== undefined && !hasUnknown(planned.props[key]));
  for (const key of planned ? [...type.props.keys()].filter(isFixed) : []) {
    props[key] = planned!.props[key];
    if (planned!.given.has(key)) given.add(key);
    if (planned!.secret.has(key)) secret.add(key);
  }
  for (const mask of planned?.masks ?? []) masks.add(mask);

  const blame = (prop: string, cause: unknown): unknown =>
    isInterruption(cause)
      ? cause
      : new DavitError([{ ...placeOf(node.declaration), prop, message: messageOf(cause) }], { cause });
  const surroundings = {
    client,
    location,
    props,
    applied: current?.record.props,
    isSecret: (key: string) => secret.has(key),
  };
  for (const [key, normalize] of Object.entries(type.does.normalize ?? {})) {
    if (isFixed(key) || isUnknown(props[key])) continue;
    try {
      const value = normalize!(props[key], surroundings);
      if (!equal(value, props[key])) given.add(key);
      props[key] = value;
    } catch (error) {
      throw blame(key, error);
    }
  }
  for (const [key, resolver] of Object.entries(type.does.resolve ?? {})) {
    if (isFixed(key)) continue;
    props[key] = await resolve(node, key, props, circumstances).catch((error) => Promise.reject(blame(key, error)));
    if (props[key] === undefined) continue;
    given.add(key);
    if (type.props.get(key)!.sensitive || resolver!.from.some((source) => secret.has(source))) secret.add(key);
  }
  return { props, given, secret, masks, held };
}

async function resolve(
  node: Node,
  key: string,
  props: Props,
  circumstances: Circumstances,
): Promise<unknown> {
  const { address, type } = node;
  const { ctx, current, inventory, anew, request, resolved = new Map() } = circumstances;
  const { from, once, run } = type.does.resolve![key]!;
  const inputs = from.map((source) => props[source]);
  const applied = anew ? undefined : current?.record.props;
  const isPinned = applied?.[key] !== undefined &&
    (ignores(node, key) || (once && from.every((source) => equal(applied[source], props[source]))));
  if (isPinned) return applied[key];
  if (hasUnknown(inputs)) return new Unknown(`${address}.${key}`);
  const whole = address === wholeOf(address) ? undefined : inventory.current(wholeOf(address));
  const occasion: Occasion<Props, Props> = {
    address,
    current: current && subjectOf(current),
    whole: whole && subjectOf(whole),
    request,
  };
  return await upsert(resolved, canonical([address, key, inputs]), async () => await run(ctx, props, occasion));
}
