/** Notes which type makes each call, to hold the reference's IAM actions against them. */
import { AsyncLocalStorage } from "node:async_hooks";
import * as aws from "davit/aws";
import { Channel } from "../../../lib/calls/call.ts";
import { typesAmong } from "../../../lib/runtime/types.ts";
import { actionFor, actionsOf, type Phase } from "../../../tools/permissions.ts";
import { assert } from "../../harness/assert.ts";

export const awsTypes = typesAmong(Object.values(aws));

/** The functions of a type that only an apply runs. */
const APPLYING = ["create", "handlers", "delete", "mark", "release", "window", "offers", "trade"];

const caller = new AsyncLocalStorage<{ type: string; phase: Phase } | null>();
const calls: { type: string; phase: Phase; action: string }[] = [];

function attribute(table: object, key: string, type: string, phase: Phase) {
  const value = Reflect.get(table, key);
  if (typeof value === "function") {
    Reflect.set(table, key, (...args: unknown[]) => caller.run({ type, phase }, () => value.apply(table, args)));
  } else if (typeof value === "object" && value !== null) {
    // Types share some of their tables.
    const copy = Array.isArray(value) ? [...value] : { ...value };
    Reflect.set(table, key, copy);
    for (const inner of Object.keys(copy)) attribute(copy, inner, type, phase);
  }
}

let isWatching = false;

function watch() {
  isWatching = true;
  for (const type of awsTypes) {
    const functions = Object.keys(type.behaviour).filter((key) =>
      !["provider", "props", "outputs", "parts"].includes(key)
    );
    for (const key of functions) attribute(type.behaviour, key, type.name, APPLYING.includes(key) ? "apply" : "plan");
    for (const handler of type.handlers) attribute(handler, "run", type.name, "apply");
  }
  const { call } = Channel.prototype;
  Channel.prototype.call = function <T>(this: Channel, ...args: Parameters<typeof call<T>>) {
    const [by, { name, bucket = "" }] = [caller.getStore(), args[1]];
    // Signing in is nobody's call, whoever needs it first.
    if (by && !bucket.startsWith("sts,")) calls.push({ ...by, action: actionFor(bucket.split(",")[0], name) });
    return call.apply(this, args) as Promise<T>;
  };
}

/** Fails if a built-in type makes a call during `work` that its permissions do not allow. */
export async function withinPermissions(work: () => Promise<unknown>): Promise<void> {
  if (!isWatching) watch();
  calls.length = 0;
  // Without a store of their own, the calls of no type would run in that of whoever came last.
  await caller.run(null, work);
  assert.ok(calls.length > 0, "no call was seen");
  const unlisted = calls.filter(({ type, phase, action }) => {
    const { plan = [], apply = [] } = actionsOf(type) ?? {};
    return !plan.includes(action) && !(phase === "apply" && apply.includes(action));
  });
  const lines = new Set(unlisted.map(({ type, phase, action }) => `${type} ${phase} ${action}`));
  assert.ok(lines.size === 0, `Add to the service's permissions.ts:\n${[...lines].join("\n")}`);
}
