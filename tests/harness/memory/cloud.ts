// A cloud in memory that is hard to please. It enforces names, ranges and dependencies, and it lags, fails and crashes.
import type { Clock } from "davit";
import { difference, type Mark, parseCidr } from "davit/provider";

export interface Thing {
  readonly id: string;
  readonly kind: string;
  mark?: Partial<Mark>;
  readonly visibleAt: number;
  readonly readyAt: number;
  broken?: string;
  /** `net`, `sub`, `groups`, `peers`, `pools` and `pool` hold on to what they name. */
  props: Record<string, unknown>;
}

export class Refusal extends Error {
  constructor(readonly code: "NotFound" | "InUse" | "Conflict" | "Invalid" | "Denied", readonly id: string) {
    super(`${code} ${id}`);
  }
}

export class Dropped extends Error {}

/** `lose` carries the call out and drops the reply. */
export type Fault = "deny" | "drop" | "lose" | undefined;

const HOLDING = ["net", "sub", "groups", "peers", "pools", "pool"];

export class Cloud {
  readonly things = new Map<string, Thing>();
  /** Every call, as "verb kind". */
  readonly calls: string[] = [];
  /** Calls that broke a rule. With the right order there are none. */
  readonly violations: string[] = [];
  /** For each hook, what it saw each time that it ran. */
  readonly hooks = new Map<string, unknown[]>();
  /** How long a new object is invisible, and how long it is pending. */
  lag = 0;
  pending = 0;
  /** Off for the largest graphs, since the rules scan every object. */
  strict = true;
  fault: (call: string) => Fault = () => undefined;
  /** Runs after each change, to check what must hold at all times. */
  watch: () => void = () => {};
  #counter = 0;

  constructor(readonly clock: Clock) {}

  /** One API call. */
  async call<T>(name: string, work: () => T): Promise<T> {
    await Promise.resolve();
    const fault = this.fault(name);
    if (fault === "deny") throw new Refusal("Denied", name);
    if (fault === "drop") throw new Dropped("connection reset");
    this.calls.push(name);
    const result = structuredClone(work());
    this.watch();
    if (fault === "lose") throw new Dropped("connection reset");
    return result;
  }

  all(kind: string): Thing[] {
    return [...this.things.values()].filter((thing) => thing.kind === kind);
  }

  visible(id: string): Thing | undefined {
    const thing = this.things.get(id);
    return thing && thing.visibleAt <= this.clock.now() ? thing : undefined;
  }

  get(id: string): Thing {
    const thing = this.visible(id);
    if (!thing) throw new Refusal("NotFound", id);
    return thing;
  }

  create(kind: string, props: Thing["props"], marks: { mark?: Partial<Mark>; id?: string } = {}): string {
    const now = this.clock.now();
    const { id = `${kind}-${++this.#counter}` } = marks;
    if (this.things.has(id)) this.#refuse("Conflict", id);
    const thing = {
      ...marks,
      id,
      kind,
      visibleAt: now + this.lag,
      readyAt: now + this.pending,
      props: structuredClone(props),
    };
    this.#validate(thing);
    const isCutOff = kind === "relay" && !this.all("gateway").some((gateway) => gateway.props.net === props.net);
    if (isCutOff) this.#refuse("Invalid", `${props.net} has no gateway`);
    this.things.set(id, thing);
    if (kind === "box") this.start(thing);
    return id;
  }

  update(id: string, props: Thing["props"]): void {
    const thing = this.get(id);
    if ("size" in props && thing.props.running) this.#refuse("Invalid", `${id} must be stopped`);
    const next = { ...thing.props, ...structuredClone(props) };
    this.#validate({ ...thing, props: next });
    thing.props = next;
    for (const other of props.covers ? this.all("filter").filter((each) => each !== thing) : []) {
      other.props.covers = difference(props.covers as string[], other.props.covers as string[]).added;
    }
  }

  stop(thing: Thing): void {
    const inService = this.all("member").some(({ props }) => props.box === thing.id && props.serving);
    if (inService) this.#refuse("InUse", `${thing.id} is serving`);
    thing.props.running = false;
  }

  start(thing: Thing): void {
    if (!thing.props.running) Object.assign(thing.props, { running: true, ip: `ip-${++this.#counter}` });
  }

  delete(id: string): void {
    this.get(id);
    for (const other of this.strict ? this.things.values() : []) {
      if (other.id !== id && held(other).includes(id)) this.#refuse("InUse", `${id} by ${other.id}`);
    }
    this.things.delete(id);
    for (const member of this.strict ? this.all("member") : []) {
      if (member.props.within === id) this.things.delete(member.id);
    }
  }

  #validate(thing: Thing): void {
    for (const id of held(thing)) this.get(id);
    for (const other of this.strict ? this.all(thing.kind) : []) {
      if (other.id === thing.id || other.props.net !== thing.props.net) continue;
      const same = ["name", "port"].some((key) =>
        thing.props[key] !== undefined && thing.props[key] === other.props[key]
      );
      if (same || overlap(thing.props.cidr, other.props.cidr)) this.#refuse("Conflict", other.id);
    }
  }

  #refuse(code: Refusal["code"], what: string): never {
    this.violations.push(`${code} ${what}`);
    throw new Refusal(code, what);
  }
}

function held({ props }: Thing): string[] {
  return HOLDING.flatMap((key) => props[key] as string | string[] ?? []);
}

function overlap(a: unknown, b: unknown): boolean {
  const [x, y] = [a, b].map((text) => typeof text === "string" ? parseCidr(text) : undefined);
  return Boolean(x && y && x.first <= y.last && y.first <= x.last);
}
