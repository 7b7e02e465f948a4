/** The suite that every resource type passes. */
import { type Constructor, type ResourceType, typeOf } from "../model/define.ts";
import { DavitError, messageOf } from "../model/errors.ts";
import { type ResourceOptions, watchDeclarations } from "../model/resource.ts";
import { difference, type Props } from "../model/values.ts";
import type { Action, Plan } from "../plan/plan.ts";
import type { OpenOptions } from "../site/setup.ts";
import { fakeClock } from "./clock.ts";
import { Workbench } from "./workbench.ts";

/** A private, empty place for objects: an emulator, a fake, a temporary folder. */
export interface Ground extends AsyncDisposable {
  /** How a deployment reaches it, such as `env` or `root`. The clock is a fake one unless another is given. */
  readonly options?: OpenOptions;
  /** A line for each object that exists, found without the type's own code. */
  inventory(): Promise<readonly string[]> | readonly string[];
  /** Lets time pass after an apply, where the place's lag does not follow the clock. */
  settle?(): unknown;
}

/** The resources around the one under test, and the props that it goes through. */
export interface Scenario<Written> {
  /** Deployed first, and left alone. It must reach every resource that the props below name. */
  readonly fixtures?: unknown;
  readonly props: Written;
  /** Laid over the props one after the other. Each must change the object in place. `undefined` removes a prop. */
  readonly updates?: readonly Partial<Written>[];
  /** What somebody else then changes. Default: they undo the first update. */
  readonly drift?: Partial<Written>;
  /** Laid over the props after that. Each must replace the object. */
  readonly replacements?: readonly Partial<Written>[];
}

export interface Contract<Written = never, G extends Ground = Ground> {
  readonly type: Constructor<string, Written, unknown>;
  setUp(): G | Promise<G>;
  /** Called for each plan. */
  scenario(ground: G): Scenario<NoInfer<Written>>;
  /** A delete puts an adopted object back as it was found, and does not remove it. */
  readonly restoresAdopted?: boolean;
  /** The props and the checks that cannot be tried on this type, each with the reason. */
  readonly exempt?: { readonly [K in keyof NoInfer<Written> | "drift" | "deleted outside" | "adopt"]?: string };
}

/** Types a contract. */
export function contract<Written, G extends Ground>(definition: Contract<Written, G>): Contract {
  return definition as unknown as Contract;
}

/** The name of a contract's type. */
export function nameOf({ type }: Contract): string {
  return typeOf(type)!.name;
}

/** The resource types that a module exports and that have no contract. */
export function unenrolled(module: object, contracts: readonly Contract[]): string[] {
  const enrolled = contracts.map(nameOf);
  return Object.values(module).flatMap((value) => typeOf(value)?.name ?? []).filter((name) => !enrolled.includes(name));
}

/**
 * Takes one object through its whole life, and rejects at the first thing that is not as it must be.
 * Resolves to the checks that were made.
 */
export async function verifyContract(definition: Contract): Promise<string[]> {
  const type = typeOf(definition.type)!;
  const exempt: Readonly<Record<string, string | undefined>> = definition.exempt ?? {};
  const { restoresAdopted } = definition;
  await using ground = await definition.setUp();
  await using bench = new Workbench({
    clock: fakeClock(),
    ...ground.options,
    types: [definition.type, ...ground.options?.types ?? []],
  });
  const address = `${type.name}.subject`;
  const scenario = (): Scenario<Props> => definition.scenario(ground) as unknown as Scenario<Props>;
  const { updates = [], replacements = [] } = watchDeclarations([], scenario);
  checkCoverage(type, updates, replacements, exempt);

  /** The deployment after some of the changes. Without a count, the subject is left out. */
  const code =
    (count?: number, edit?: (s: Scenario<Props>) => Partial<Props>, options?: ResourceOptions) => (): object => {
      const s = scenario();
      const props = Object.assign(
        {},
        s.props,
        ...[...s.updates ?? [], ...s.replacements ?? []].slice(0, count),
        edit?.(s),
      );
      return {
        fixtures: s.fixtures,
        subject: count === undefined ? null : definition.type("subject", props as never, options),
      };
    };
  const apply = async (declare: () => object, action?: Action, on = bench): Promise<void> => {
    await using site = on.open(declare);
    const plan = await site.plan();
    const planned = plan.changes.find((change) => change.address === address)?.action;
    expect(!action || planned === action, `The plan should ${action} it, and is: ${show(plan)}`);
    await site.apply(plan);
    await ground.settle?.();
    const next = await site.plan();
    expect(next.changes.length === 0, `The next plan should be empty, and is: ${show(next)}`);
  };
  const drifts = async (declare: () => object, status: string): Promise<void> => {
    await using site = bench.open(declare);
    const { drift } = await site.check();
    expect(
      drift.some((each) => each.address === address && each.status === status),
      `check reports: ${JSON.stringify(drift)}`,
    );
  };
  const holds = async (expected: readonly string[]): Promise<void> => {
    const { added, removed } = difference(expected, await ground.inventory());
    expect(added.length + removed.length === 0, `Left over: ${added.join("; ")}. Missing: ${removed.join("; ")}.`);
  };
  const made: string[] = [];
  const check = async (name: string, work: () => Promise<void>): Promise<void> => {
    if (exempt[name]) return;
    await work().catch((cause) =>
      Promise.reject(new DavitError(`${type.name}, ${name}: ${messageOf(cause)}`, { cause }))
    );
    made.push(name);
  };

  const original = await ground.inventory();
  await check("fixtures", () => apply(code()));
  await check("create", () => apply(code(0), "create"));
  for (const [i, edit] of updates.entries()) {
    await check(`update ${Object.keys(edit)}`, () => apply(code(i + 1), "update"));
  }
  const updated = code(updates.length);
  if (type.does.read && updates.length > 0) {
    await check("drift", async () => {
      await using other = await bench.fork();
      const undo = (s: Scenario<Props>): Props =>
        Object.fromEntries(Object.keys(s.updates![0]).map((key) => [key, s.props[key]]));
      await apply(code(updates.length, (s) => s.drift ?? undo(s)), "update", other);
      await drifts(updated, "changed");
      await apply(updated, "update");
    });
  }
  if (type.does.read) {
    await check("deleted outside", async () => {
      await using other = await bench.fork();
      await apply(code(), "delete", other);
      await drifts(updated, "gone");
      await apply(updated, "create");
    });
  }
  const adopt = async (): Promise<readonly string[]> => {
    await using site = bench.open();
    const [{ id }, inventory] = [await site.show(address), await ground.inventory()];
    await bench.forget(address);
    await apply(code(updates.length, undefined, { adopt: id }), "adopt");
    return inventory;
  };
  if (type.does.read && !restoresAdopted) await check("adopt", async () => holds(await adopt()));
  for (const [i, edit] of replacements.entries()) {
    await check(`replace ${Object.keys(edit)}`, () => apply(code(updates.length + i + 1), "replace"));
  }
  await check("interrupted create", async () => {
    const last = code(Infinity);
    const { length } = await ground.inventory();
    await apply(code(), "delete");
    await bench.killedDuringCreate(address, () => apply(last));
    await apply(last);
    const found = await ground.inventory();
    expect(found.length === length, `There should be ${length} objects, and there are: ${found.join("; ")}`);
  });
  await check("destroy", async () => {
    await using site = bench.open(code(Infinity));
    await site.destroy();
    await holds(original);
  });
  if (restoresAdopted) {
    await check("adopt", async () => {
      await apply(updated, "create");
      const found = await adopt();
      await apply(code(), "delete");
      await holds(found);
    });
  }
  return made;
}

function checkCoverage(
  type: ResourceType,
  updates: readonly Partial<Props>[],
  replacements: readonly Partial<Props>[],
  exempt: Readonly<Record<string, string | undefined>>,
): void {
  const untried = [...type.props].filter(([key, { derived, inert, handler, link }]) => {
    const inPlace = handler && link?.kind !== "parent";
    return !derived && !inert && !exempt[key] &&
      !(inPlace ? updates : [...updates, ...replacements]).some((edit) => key in edit);
  });
  const names = untried.map(([key]) => key).join(", ");
  expect(!names, `${type.name}: no update or replacement changes ${names}. Add one, or give the reason in \`exempt\`.`);
}

function expect(condition: boolean, otherwise: string): void {
  if (!condition) throw new DavitError(otherwise);
}

function show({ changes }: Plan): string {
  return JSON.stringify(changes.map(({ address, action, reason, props }) => ({ address, action, reason, props })));
}
