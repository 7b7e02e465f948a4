// What a test can ask to go wrong. The proxy and moto/ carry it out.
import { tokenBuckets } from "./throttle.ts";
import type { AwsError, Call } from "./wire.ts";

/** An action's name, a pattern for it, or any test of the call. */
export type Match = string | RegExp | ((call: Call) => boolean);

/** Which of the matching calls are hit: after `skip` of them (default 0), the next `times` (default 1). */
export interface Count {
  skip?: number;
  times?: number;
}

export interface Fault {
  /** How many calls it has hit, so that a test can prove that it did. */
  readonly hits: number;
  remove(): void;
}

/** The kinds of moto/kinds.py, mostly named as in EC2's `ResourceType`, and those of other services as "rds:instance". */
// deno-fmt-ignore
export type Kind =
  | "vpc" | "subnet" | "internet-gateway" | "egress-only-internet-gateway" | "dhcp-options" | "network-acl"
  | "route-table" | "elastic-ip" | "natgateway" | "security-group" | "security-group-rule" | "vpc-endpoint"
  | "network-interface" | "customer-gateway" | "vpn-gateway" | "vpn-connection" | "vpc-peering-connection"
  | "key-pair" | "instance" | "volume" | "launch-template" | "auto-scaling-group"
  | "load-balancer" | "target-group" | "listener" | "listener-rule" | "target" | `${string}:${string}`;

/** What moto is told along with a call. */
export interface Conditions {
  lag?: { calls: number; lists: number; kinds?: Kind[]; actions?: string[] };
  pending?: { polls: number; kinds?: Kind[] };
  timed?: { now: number; durations: Partial<Record<Kind, number>> };
  paging?: { size: number; emptyPage: boolean };
  emptyForNotFound?: boolean;
  natFailure?: { code: string; message: string };
}

/** All that is to happen to one call. */
export interface Effects {
  conditions: Conditions;
  latency?: number;
  error?: AwsError;
  errorAfter?: AwsError;
  rewrite?: (output: never, call: Call) => unknown;
  lose?: { how: "drop" | "withhold"; hook?: Hook };
}

type Hook = (call: Call) => unknown;
type Effect = (effects: Effects, call: Call) => void;

const ANY = /^/;
const ALWAYS = { times: Infinity };

/** Faults add up; where two set the same thing, the later one wins. */
export class Faults {
  readonly #active = new Set<Effect>();

  /** Answers with an error. The call does nothing, unless `forward` is set. */
  fail(match: Match, error: string | AwsError, options: Count & { forward?: boolean } = {}): Fault {
    const key = options.forward ? "errorAfter" : "error";
    return this.#add(match, options, (effects) => effects[key] = typeof error === "string" ? { code: error } : error);
  }

  /** Carries the call out, awaits `hook`, and closes the connection without a reply. */
  drop(match: Match, options: Count & { hook?: Hook } = {}): Fault {
    return this.#add(match, options, (effects) => effects.lose = { how: "drop", hook: options.hook });
  }

  /** Carries the call out and never replies. `hook` runs at that moment: the place to kill the caller. */
  withhold(match: Match, options: Count & { hook?: Hook } = {}): Fault {
    return this.#add(match, options, (effects) => effects.lose = { how: "withhold", hook: options.hook });
  }

  /** Edits a successful reply in place. It has the SDK's shape, with times as strings. */
  rewrite<Output>(match: Match, edit: (output: Output, call: Call) => unknown, count: Count = {}): Fault {
    return this.#add(match, count, (effects) => effects.rewrite = edit);
  }

  /** Delays every matching call, in real time. */
  latency(milliseconds: number, match: Match = ANY): Fault {
    return this.#add(match, ALWAYS, (effects) => effects.latency = milliseconds);
  }

  /** Every matching Describe call leaves out the ids that it cannot find, where it would have failed. */
  emptyForNotFound(match: Match = ANY): Fault {
    return this.#set(match, ALWAYS, { emptyForNotFound: true });
  }

  /** A NAT gateway is accepted, and then turns `failed` with this reason. */
  failNatGateway(code: string, message: string, count: Count = {}): Fault {
    return this.#set("CreateNatGateway", count, { natFailure: { code, message } });
  }

  /**
   * Each id made from now on is not found by the first `calls` calls that name it (only by `actions`, if given),
   * and is missing from the first `lists` lists that would hold it (as many, by default).
   */
  lag(calls: number, options: { lists?: number; kinds?: Kind[]; actions?: string[] } = {}): Fault {
    return this.#set(ANY, ALWAYS, { lag: { ...options, calls, lists: options.lists ?? calls } });
  }

  /**
   * Objects stay `pending`, `stopping`, `deleting` and so on for `polls` reads, and hold on to what they use meanwhile.
   * A refused call counts as a read of all of them, since time passes for a caller that retries too.
   */
  pending(polls: number, options: { kinds?: Kind[] } = {}): Fault {
    return this.#set(ANY, ALWAYS, { pending: { ...options, polls } });
  }

  /** Objects of these kinds stay pending for a time, however often they are read. Both are in milliseconds. */
  pendingFor(durations: Partial<Record<Kind, number>>, now: () => number): Fault {
    return this.#add(ANY, ALWAYS, ({ conditions }) => conditions.timed = { now: now(), durations });
  }

  /** Lists that AWS can page come `size` items at a time, after an empty first page if `emptyPage` is set. */
  paging(size: number, { emptyPage = false }: { emptyPage?: boolean } = {}): Fault {
    return this.#set(ANY, ALWAYS, { paging: { size, emptyPage } });
  }

  /** Throttles as AWS does. Pass the test's clock, in milliseconds, if it is a fake one. */
  throttle(now: () => number = () => performance.now()): Fault {
    const admit = tokenBuckets(now);
    return this.#add((call) => !admit(call), ALWAYS, (effects, { service }) => {
      effects.error = { code: service === "ec2" ? "RequestLimitExceeded" : "Throttling", message: "Rate exceeded" };
    });
  }

  /** Removes every fault. Ids stop lagging at once; `aws.settle()` ends the pending states. */
  clear(): void {
    this.#active.clear();
  }

  /** For the proxy: counts the call against each fault. */
  effectsOn(call: Call): Effects {
    const effects: Effects = { conditions: {} };
    for (const effect of this.#active) effect(effects, call);
    return effects;
  }

  #set(match: Match, count: Count, conditions: Conditions): Fault {
    return this.#add(match, count, (effects) => Object.assign(effects.conditions, conditions));
  }

  #add(match: Match, { skip = 0, times = 1 }: Count, effect: Effect): Fault {
    const fault = { hits: 0, remove: (): void => void this.#active.delete(counted) };
    const counted: Effect = (effects, call) => {
      if (fault.hits >= times || !matches(match, call) || skip-- > 0) return;
      fault.hits++;
      effect(effects, call);
    };
    this.#active.add(counted);
    return fault;
  }
}

export function matches(match: Match, call: Call): boolean {
  if (typeof match === "function") return match(call);
  return typeof match === "string" ? call.action === match : call.action.search(match) >= 0;
}
