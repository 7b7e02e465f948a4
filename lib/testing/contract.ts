/** How a resource type is enrolled in the suite that every type passes. */
import type { Importer } from "../import/importer.ts";
import type { Constructor } from "../model/define.ts";
import { type ResourceType, typeOf } from "../model/resource_type.ts";
import type { OpenOptions } from "../site/options.ts";
import type { ResourceDetails } from "../site/reading.ts";

/** A private, empty place for objects: an emulator, a fake, a temporary folder. */
export interface Ground extends AsyncDisposable {
  /** How a deployment reaches it, such as `env` or `root`. The clock is a fake one unless another is given. */
  readonly options?: OpenOptions;
  /** With it, the code that `davit import` writes for the objects must adopt them as they are. */
  readonly importer?: Importer;
  /** A line for each object that exists, found without the type's own code. */
  inventory(): Promise<readonly string[]> | readonly string[];
  /** Waits after an apply, for a backend whose lag does not follow the clock. */
  settle?(): unknown;
}

/** The resources around the one under test, and the props that it goes through. */
export interface Scenario<Written> {
  /** Deployed first, and left alone. It must reach every resource that the props below name. */
  readonly fixtures?: unknown;
  readonly props: Written;
  /** Merged into the props one after the other. Each must change the object in place. `undefined` removes a prop. */
  readonly updates?: readonly Partial<Written>[];
  /** What somebody else then changes, for an apply to repair. Default: they undo the first update. */
  readonly drift?: Partial<Written>;
  /** Merged into the props after that. Each must replace the object. */
  readonly replacements?: readonly Partial<Written>[];
}

/**
 * Looks at an object without the type's own code, and answers with its props in the form that `davit show` prints.
 * `recorded` is only for finding an object that its id does not lead to.
 */
export type ReadBack<G> = (
  ground: G,
  id: string,
  recorded: Pick<ResourceDetails, "props" | "outputs">,
) => object | Promise<object>;

/** A check as a whole, or for one prop, as in "read back password". */
type PropCheck = "read back" | "drift" | "drift by prop" | `read back ${string}` | `drift ${string}`;

/** How the objects of one type are checked. */
export interface Inspection<G extends Ground = Ground> {
  readonly readBack?: ReadBack<G>;
  /** The checks that cannot be made, each with the reason. */
  readonly exempt?: { readonly [K in PropCheck]?: string };
}

export interface Contract<Written = never, G extends Ground = Ground> {
  readonly type: Constructor<string, Written, unknown>;
  setUp(): G | Promise<G>;
  /** Called for each plan. */
  scenario(ground: G): Scenario<NoInfer<Written>>;
  /** Without it, only the type's own `read` and the inventory show that a change was made. */
  readonly readBack?: ReadBack<NoInfer<G>>;
  /** For the types that it expands into, by name. They go through its scenario with it. */
  readonly parts?: Readonly<Record<string, Inspection<NoInfer<G>>>>;
  /** A delete puts an adopted object back as it was found, and does not remove it. */
  readonly restoresAdopted?: boolean;
  /** The props and the checks that cannot be tried on this type, each with the reason. */
  readonly exempt?: {
    readonly [K in keyof NoInfer<Written> | PropCheck | "deleted outside" | "adopt" | "import" | `import ${string}`]?:
      string;
  };
}

/** Checks a contract's types, and erases them. */
export function contract<Written, G extends Ground>(definition: Contract<Written, G>): Contract {
  return definition as unknown as Contract;
}

/** The name of a contract's type. */
export function nameOf({ type }: Contract): string {
  return typeOf(type)!.name;
}

/** Whether an inspection reads values back, or says why it cannot. */
export function isComplete({ readBack, exempt }: Inspection): boolean {
  return Boolean(readBack ?? exempt?.["read back"]);
}

/** A type, and those that it expands into. */
export function withParts(type: ResourceType): ResourceType[] {
  return [type, ...(type.behaviour.parts ?? []).flatMap((part) => withParts(typeOf(part)!))];
}

/** The resource types that a module exports or that those expand into, and whose values no contract reads back. */
export function unenrolled(module: object, contracts: readonly Contract[]): string[] {
  const enrolled = contracts
    .flatMap((each): [string, Inspection][] => [[nameOf(each), each], ...Object.entries(each.parts ?? {})])
    .flatMap(([name, inspection]) => isComplete(inspection) ? name : []);
  const types = Object.values(module).flatMap((value) => typeOf(value) ?? []).flatMap(withParts);
  return [...new Set(types.map(({ name }) => name)).difference(new Set(enrolled))];
}
