/** What `check` reports: how the world differs from what was last applied. */
import { ignores, type Node } from "../model/node.ts";
import type { Redactor } from "../model/redactor.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { markDefect, otherOwner } from "../runtime/ownership.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import { hasObject } from "../state/record.ts";
import { valueChanges } from "./describe/values.ts";
import { hasDrifted } from "./diff.ts";
import type { UnrecordedObject } from "./ownership.ts";
import type { ValueChange } from "./plan.ts";
import { whyUnverified } from "./recognize.ts";

export interface Drift {
  readonly address: string;
  readonly id: string;
  readonly status: "changed" | "broken" | "gone" | "foreign";
  readonly reason?: string;
  /** What a check that failed has printed. */
  readonly output?: string;
  /** `before` is what was applied, and `after` what is there now. */
  readonly props: readonly ValueChange[];
}

/** Work that an earlier run left unfinished. The next apply finishes it. */
export interface Unfinished {
  readonly address: string;
  readonly what: string;
}

export interface CheckReport {
  readonly version: number;
  /** How many objects were read. */
  readonly checked: number;
  readonly drift: readonly Drift[];
  readonly unfinished: readonly Unfinished[];
  readonly unrecorded: readonly UnrecordedObject[];
}

export function findDrift({ inventory, gone }: RefreshResult, { graph, runtime }: PlanInput): Drift[] {
  const { redactor } = runtime.environment;
  const present = [...inventory].filter(({ live }) => live).flatMap((object): Drift[] => {
    const { address, id = "" } = object.record;
    const owner = otherOwner(object, runtime);
    if (owner) return [{ address, id, status: "foreign", reason: `${id} carries the mark of ${owner}`, props: [] }];
    const broken = object.live!.broken ?? object.live!.mismatch;
    if (broken) return [{ address, id, status: "broken", reason: redactor.clean(broken), props: [] }];
    const { stale } = object.live!;
    if (stale && object.record.status === "ready") {
      const output = stale.output && redactor.cleanMessage(stale.output);
      return [{ address, id, status: "changed", reason: stale.reason, ...output && { output }, props: [] }];
    }
    const props = driftedProps(object, graph.nodes.get(address), redactor);
    if (markDefect(object, runtime) === "missing") props.push({ path: "(ownership mark)", before: true, after: false });
    return props.length > 0 ? [{ address, id, status: "changed", props }] : [];
  });
  const missing = gone.filter(({ record }) => record.status === "ready" && !inventory.current(record.address));
  return [
    ...present,
    ...missing.map(({ record: { address, id = "" } }): Drift => ({ address, id, status: "gone", props: [] })),
  ];
}

function driftedProps(object: ResourceInstance, node: Node | undefined, redactor: Redactor): ValueChange[] {
  const { record, live } = object;
  if (record.status !== "ready") return [];
  return record.given.filter((key) => !(node && ignores(node, key)) && hasDrifted(object, key)).flatMap((key) => {
    const marks = record.secret.props.includes(key) ? { secret: true } as const : {};
    return valueChanges(key, record.props[key], live!.props[key], marks, redactor);
  });
}

export function findUnfinished({ inventory, gone }: RefreshResult): Unfinished[] {
  const what = (object: ResourceInstance): string | undefined => {
    const { stored, record: { address, status, id, dirty, window } } = object;
    if (stored?.status === "intent") {
      return hasObject(object.record) ? `a create had made ${id}` : "a create had made nothing";
    }
    if (!inventory.has(object) || status === "abandoned") return undefined;
    if (status === "surplus") return `a create left an extra object, ${id}`;
    if (inventory.current(address) !== object) return `a replacement has yet to delete ${id}`;
    if (status === "created") return "it is not fully set up";
    if (window) return `it is still waiting for "${object.type.behaviour.window?.closing}"`;
    return dirty.length > 0 ? `an update of ${dirty.join(", ")} did not finish` : whyUnverified(object.record);
  };
  return [...inventory, ...gone].flatMap((object) => {
    const text = what(object);
    return text ? [{ address: object.record.address, what: text }] : [];
  });
}
