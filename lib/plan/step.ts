import type { NamedHandler, ResourceType } from "../model/resource_type.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Decision } from "./decision.ts";

/** What a step does. */
export type Work =
  /** `resume` finishes a create or an adoption that was interrupted. `record` brings the record in line with the code. */
  | { readonly kind: "create" | "adopt" | "resume" | "mark" | "record"; readonly decision: Decision }
  /** A window is opened in a step of its own only for staged triggers. Otherwise the first handler's step opens it. */
  | { readonly kind: "open" | "close"; readonly decision: Decision; readonly staged: Staged }
  | UpdateWork
  | { readonly kind: "delete" | "forget"; readonly object: ResourceInstance }
  | {
    readonly kind: "release";
    readonly object: ResourceInstance;
    readonly prop: string;
    readonly target: ResourceInstance;
  }
  /** Releases a prop's value, which one of `partners` or a new object is about to take. */
  | {
    readonly kind: "trade";
    readonly decision: Decision;
    readonly prop: string;
    readonly partners: ResourceInstance[];
  }
  /** Takes `member` out of service for its restart, by opening the window of `object`. `restore` closes that. */
  | {
    readonly kind: "suspend";
    readonly object: ResourceInstance;
    readonly member: ResourceInstance;
    /** The parts of the same resource and type as `object` that stay. */
    readonly siblings: readonly ResourceInstance[];
  }
  | { readonly kind: "restore"; readonly object: ResourceInstance }
  /** Reads outputs that a change to another object affects. */
  | { readonly kind: "reread" }
  /** Does nothing. It lets many steps wait for many others without an edge for each pair. */
  | { readonly kind: "gate" };

export interface UpdateWork {
  readonly kind: "update";
  readonly decision: Decision;
  readonly handler: NamedHandler;
  /** Targets that stay in a list for now, and are released once their users have moved. */
  readonly lingering: readonly { readonly prop: string; readonly target: ResourceInstance }[];
}

/** The triggers that change inside an object's window. */
export interface Staged {
  readonly changed: readonly Decision[];
  readonly deleted: readonly ResourceInstance[];
}

export interface Step {
  readonly address: string;
  readonly work: Work;
  readonly after: Set<Step>;
}

export function newStep(address: string, work: Work): Step {
  return { address, work, after: new Set() };
}

export function gate(address: string): Step {
  return newStep(address, { kind: "gate" });
}

/** The steps that users see. The others only keep state and marks in line with the code. */
export function isVisible({ work }: Step): boolean {
  const { kind } = work;
  if (work.kind === "mark") return work.decision.markDefect === "missing";
  return kind !== "record" && kind !== "gate" && kind !== "reread";
}

/** What the step does, in a few words. */
export function describeStep({ work }: Step): string {
  if (work.kind === "update") return `${work.decision.action === "create" ? "set" : "update"} ${work.handler.name}`;
  if (work.kind === "open") return openingOf(work.decision.node.type);
  if (work.kind === "close") return work.decision.node.type.behaviour.window!.closing;
  if (work.kind === "release") return `release ${work.target.record.address}`;
  if (work.kind === "trade") return `release ${work.prop}`;
  if (work.kind === "suspend") return `${openingOf(work.object.type)} ${work.member.record.address}`;
  return work.kind;
}

function openingOf(type: ResourceType): string {
  return type.behaviour.window!.opening ?? "open";
}
