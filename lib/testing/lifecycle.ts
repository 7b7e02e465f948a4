/** The stages in the life of a contract's object. `count` says how many of the scenario's changes have been made. */
import { isWithin } from "../model/address.ts";
import type { ResourceOptions } from "../model/inputs.ts";
import { typeOf } from "../model/resource_type.ts";
import { difference, equal, type Props } from "../model/values.ts";
import type { Drift } from "../plan/drift.ts";
import type { Action, Plan } from "../plan/plan.ts";
import { DavitError } from "../util/errors.ts";
import { fakeClock } from "./clock.ts";
import { type Contract, type Ground, nameOf, type Scenario } from "./contract.ts";
import { checkUnverified, Inspector, unreported } from "./inspector.ts";
import { importAll } from "./round_trip.ts";
import { type Applied, Workbench } from "./workbench.ts";

type Code = () => object;

export class Lifecycle implements AsyncDisposable {
  readonly #address: string;
  readonly #readsItself: boolean;
  readonly #bench: Workbench;
  readonly #inspector: Inspector;
  #applied: readonly Applied[] = [];

  constructor(private readonly contract: Contract, private readonly ground: Ground) {
    this.#address = `${nameOf(contract)}.subject`;
    this.#readsItself = Boolean(typeOf(contract.type)!.behaviour.read);
    const types = [contract.type, ...ground.options?.types ?? []];
    this.#bench = new Workbench({ clock: fakeClock(), ...ground.options, types });
    this.#inspector = new Inspector(contract, ground, this.#bench);
  }

  scenario(): Scenario<Props> {
    return this.contract.scenario(this.ground) as unknown as Scenario<Props>;
  }

  deployFixtures(): Promise<void> {
    return this.#apply(this.#code());
  }

  advance(count: number, action: Action): Promise<void> {
    return this.#apply(this.#code(count), action);
  }

  /** Makes an update, and makes sure that drift would be seen in each prop of it. */
  async update(count: number): Promise<void> {
    const before = this.#applied;
    const inventory = await this.ground.inventory();
    await this.advance(count, "update");
    const unwatched = await this.#inspector.unwatched(before, this.#applied);
    for (const prop of unwatched.filter(({ isReadBack }) => !isReadBack)) {
      if (equal(inventory, await this.ground.inventory())) checkUnverified(prop, inventory);
    }

    // A type may read only what its record names, so real drift is needed to test these.
    const suspects = unwatched.filter(({ isReadBack }) => isReadBack);
    if (suspects.length === 0) return;
    await using other = await this.#bench.fork();
    await this.#converge(other, this.#code(count - 1));
    const [blind] = unreported(suspects, await this.#check(count));
    if (blind) {
      throw new DavitError(
        `\`check\` does not see a change to ${blind.key} of ${blind.address}. ` +
          `Have \`read\` return it, or give the reason in \`exempt\` as "drift ${blind.key}".`,
      );
    }
    await this.#converge(other, this.#code(count));
    await this.#apply(this.#code(count));
  }

  async drift(count: number): Promise<void> {
    const undo = ({ updates, props }: Scenario<Props>): Props =>
      Object.fromEntries(Object.keys(updates![0]).map((key) => [key, props[key]]));
    const theirs = this.#code(count, (scenario) => scenario.drift ?? undo(scenario));
    this.#expectReport(await this.#driftAfter(theirs, count, "update"), "changed");
    await this.advance(count, "update");
  }

  async deleteOutside(count: number): Promise<void> {
    this.#expectReport(await this.#driftAfter(this.#code(), count, "delete"), "gone");
    await this.advance(count, this.#readsItself ? "create" : "update");
  }

  async adopt(count: number): Promise<void> {
    const inventory = await this.ground.inventory();
    await this.#forgetAndAdopt(count);
    await this.#expectInventory(inventory);
  }

  async loseState(count: number): Promise<void> {
    await using other = await this.#bench.fork(() => []);
    await using site = other.open(this.#code(count));
    const { recovered, unrecovered } = await site.recoverState();
    const isOwn = ({ address }: { address: string }): boolean => isWithin(address, this.#address);
    expect(recovered.some(isOwn), `It should be recovered, and is not: ${JSON.stringify(unrecovered)}`);
    const plan = await site.plan();
    expect(!plan.changes.some(isOwn), `The plan after \`state recover\` should leave it alone, and is: ${show(plan)}`);
  }

  /** Imports every object as a user with no state would. That apply leaves its own tokens in the marks. */
  async importAll(extent: "plan" | "apply"): Promise<void> {
    await using ours = this.#bench.open();
    const objects = (await Promise.all((await ours.list()).map(({ address }) => this.#bench.applied(address)))).flat();
    const imported = await importAll(
      this.contract,
      this.ground.importer!,
      objects,
      this.ground.options ?? {},
      `${ours.name}:${ours.stage}`,
    );
    const { text, skipped, notes } = imported;
    expect(skipped.length + notes.length === 0, `Left out: ${JSON.stringify([...skipped, ...notes])}`);
    expect(text.includes(` = ${nameOf(this.contract)}(`), "The importer's `types` lack it.");

    await using theirs = await this.#bench.fork(() => []);
    await using site = theirs.open(imported.declare);
    const plan = await site.plan();
    const onlyAdopts = plan.changes.every(({ action, props }) => action === "adopt" && props.length === 0);
    expect(onlyAdopts && plan.changes.length === imported.count, `It should only adopt: ${show(plan)}\n${text}`);
    if (extent === "apply") await this.#converge(theirs, imported.declare);
  }

  async adoptAndGiveBack(count: number): Promise<void> {
    await this.advance(count, "create");
    const inventory = await this.ground.inventory();
    await this.#forgetAndAdopt(count);
    await this.#apply(this.#code(), "delete");
    await this.#expectInventory(inventory);
  }

  async interruptCreate(): Promise<void> {
    const last = this.#code(Infinity);
    const { length } = await this.ground.inventory();
    await this.#apply(this.#code(), "delete");
    await this.#bench.killedDuringCreate(this.#address, () => this.#apply(last));
    await this.#apply(last);
    const found = await this.ground.inventory();
    expect(found.length === length, `There should be ${length} objects, and there are: ${found.join("; ")}`);
  }

  async destroy(original: readonly string[]): Promise<void> {
    await using site = this.#bench.open(this.#code(Infinity));
    await site.destroy();
    await this.#expectInventory(original);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#bench[Symbol.asyncDispose]();
  }

  /** The deployment after some of the changes. Without a count, the subject is left out. */
  #code(count?: number, edit?: (scenario: Scenario<Props>) => Partial<Props>, options?: ResourceOptions): Code {
    return () => {
      const scenario = this.scenario();
      const { fixtures, updates = [], replacements = [] } = scenario;
      const props = Object.assign(
        {},
        scenario.props,
        ...[...updates, ...replacements].slice(0, count),
        edit?.(scenario),
      );
      return { fixtures, subject: count === undefined ? null : this.contract.type("subject", props as never, options) };
    };
  }

  async #forgetAndAdopt(count: number): Promise<void> {
    const { id } = this.#applied.find(({ address }) => address === this.#address)!;
    await this.#bench.forget(this.#address);
    await this.#apply(this.#code(count, undefined, { adopt: id }), "adopt");
  }

  async #apply(code: Code, action?: Action): Promise<void> {
    await this.#converge(this.#bench, code, action);
    this.#applied = await this.#bench.applied(this.#address);
    await this.#inspector.readBack(this.#applied);
  }

  async #converge(bench: Workbench, code: Code, action?: Action): Promise<void> {
    await using site = bench.open(code);
    const plan = await site.plan().catch((error) => {
      const isGuarded = action === "replace" && error.message.includes(`--replace ${this.#address}`);
      return isGuarded ? site.plan({ replace: [this.#address] }) : Promise.reject(error);
    });
    const changes = plan.changes.filter(({ address }) => isWithin(address, this.#address));
    const own = changes.find(({ address }) => address === this.#address);
    const isPlanned = own ? own.action === action : action === "update" && changes.length > 0;
    expect(!action || isPlanned, `The plan should ${action} it, and is: ${show(plan)}`);
    await site.apply(plan, { allow: { replace: true, delete: true } });
    await this.ground.settle?.();
    const next = await site.plan();
    expect(next.changes.length === 0, `The next plan should be empty, and is: ${show(next)}`);
  }

  /** What `check` reports once somebody else has applied their code. */
  async #driftAfter(theirs: Code, count: number, action: Action): Promise<readonly Drift[]> {
    await using other = await this.#bench.fork();
    await this.#converge(other, theirs, action);
    return await this.#check(count);
  }

  async #check(count: number): Promise<readonly Drift[]> {
    await using site = this.#bench.open(this.#code(count));
    return (await site.check()).drift;
  }

  #expectReport(drift: readonly Drift[], wanted: Drift["status"]): void {
    const isIt = ({ address, status }: Drift): boolean =>
      this.#readsItself ? address === this.#address && status === wanted : isWithin(address, this.#address);
    expect(drift.some(isIt), `\`check\` should report it as ${wanted}, and reports: ${JSON.stringify(drift)}`);
  }

  async #expectInventory(expected: readonly string[]): Promise<void> {
    const { added, removed } = difference(expected, await this.ground.inventory());
    expect(added.length + removed.length === 0, `Left over: ${added.join("; ")}. Missing: ${removed.join("; ")}.`);
  }
}

export function expect(condition: boolean, otherwise: string): void {
  if (!condition) throw new DavitError(otherwise);
}

function show({ changes }: Plan): string {
  return JSON.stringify(changes.map(({ address, action, reason, props }) => ({ address, action, reason, props })));
}
