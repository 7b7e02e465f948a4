/** What is to happen to one declared resource, and what that lets others know about its outputs. */
import { type Evaluated, REVISION, unknownOutput } from "../model/evaluate.ts";
import type { Node } from "../model/node.ts";
import type { NamedHandler } from "../model/resource_type.ts";
import { hasUnknown, type Props } from "../model/values.ts";
import { outputOf, type ResourceInstance, secretOutputs, TOKEN } from "../runtime/instance.ts";
import type { Desired } from "../runtime/recording.ts";
import type { Session } from "../runtime/sessions.ts";
import { EMPTY_SET } from "../util/empty.ts";
import type { Difference } from "./diff.ts";

export interface Decision {
  readonly node: Node;
  readonly session: Session;
  readonly action: "keep" | "update" | "adopt" | "create" | "replace";
  /** The object at the address, or the one to adopt. */
  readonly current?: ResourceInstance;
  readonly desired: Desired;
  /** The props that the object will have, including those that the user does not manage. */
  readonly target: Props;
  readonly differences: readonly Difference[];
  readonly handlers: readonly NamedHandler[];
  /** Only an unknown forces the replacement, so apply skips it if the value turns out unchanged. */
  readonly tentative?: boolean;
  /** The reason for the action, if the differences do not show it. */
  readonly reason?: string;
  readonly request?: string;
  /** Why the object's mark is written again. */
  readonly markDefect?: "missing" | "outdated";
  /** For a create: what the type will choose for props that the user leaves out. It is only shown. */
  readonly predicted?: Props;
  /** The tokens of newer, half-made objects at the address that are given up. */
  readonly discarded?: readonly string[];
  /** Outputs that steps after the create, or the steps of an update, may change. */
  readonly changing: ReadonlySet<string>;
}

/** By address. */
export type Decisions = ReadonlyMap<string, Decision>;

export function makesObject({ action }: Decision): boolean {
  return action === "create" || action === "replace";
}

/** Whether the resource has nothing to do, and no value to wait for. */
export function isIdle({ action, differences, markDefect, desired }: Decision): boolean {
  return action === "keep" && differences.length === 0 && !markDefect && !hasUnknown(desired.props);
}

/** Whether these handlers, run on an object that is in use, restart it. */
export function restarts({ type }: Node, handlers: readonly NamedHandler[]): boolean {
  return handlers.some(({ reboots, inWindow }) => reboots || (inWindow && type.behaviour.window?.reboots));
}

export function changingOutputs(
  { type }: Node,
  handlers: readonly NamedHandler[],
  differences: readonly Difference[],
  current: ResourceInstance | undefined,
): ReadonlySet<string> {
  const windowed = current?.record.window || handlers.some(({ inWindow }) => inWindow);
  const unfinished = current?.record.status === "created" && current.live?.pending;
  const accessUnknown = differences.some(({ key, after }) => type.props.get(key)!.access && hasUnknown(after));
  if (handlers.length === 0 && current?.stored && !(windowed || unfinished || accessUnknown)) return EMPTY_SET;
  return new Set([
    ...handlers.flatMap(({ affects = [] }) => [...affects, REVISION]),
    ...current && !current.stored ? [REVISION] : [],
    ...windowed ? type.behaviour.window?.affects ?? [] : [],
    ...[...type.outputs].filter(([, { access }]) => unfinished || (access && accessUnknown)).map(([key]) => key),
  ]);
}

/** An output as it will be once the decision is carried out. */
export function plannedOutput(decision: Decision, key: string): Evaluated {
  const { node: { address, type }, current, desired, target, tentative } = decision;
  const stays = current && !makesObject(decision);
  const now = current && outputOf(current, key);
  if (key === TOKEN && now && (stays || tentative)) return now;

  const secret = Boolean(stays && now?.secret) || decision.node.secretOutputs.has(key) ||
    (type.outputs.has(key) && secretOutputs(type, desired.secret).includes(key));
  if (type.outputs.get(key)?.echo && desired.given.has(key) && !hasUnknown(target[key])) {
    return { value: target[key], secret };
  }
  return { value: stays && !decision.changing.has(key) ? now!.value : unknownOutput(address, key), secret };
}

/** Names the resource whose replacement is the cause of this one. */
export function cascade({ node, differences }: Decision, decisions: ReadonlyMap<string, Decision>): string | undefined {
  const forcing = differences.filter(({ effect }) => effect === "replace").map(({ key }) => key);
  const cause = node.edges.filter(({ prop, implied }) => !implied && forcing.includes(prop))
    .map(({ target }) => decisions.get(target.address)).find((each) => each && makesObject(each));
  return cause && `because ${cause.node.address} is ${cause.action === "replace" ? "replaced" : "created"}`;
}
