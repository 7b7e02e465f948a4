/**
 * State records where its deployment file is. That separates two projects whose files have the same name, and finds the
 * state of a file that no longer loads.
 */
import { basename, dirname, join, parse, relative, sep } from "node:path";
import type { Graph } from "../model/graph.ts";
import { equal } from "../model/values.ts";
import { database, IN_MEMORY } from "../state/database.ts";
import type { Lease } from "../state/lease.ts";
import { hasObject, type StoredRecord } from "../state/record.ts";
import { type Snapshot, Store } from "../state/store.ts";
import { DavitError } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";

/** Where a deployment was last applied from. */
interface Origin {
  readonly folder: string;
  /** `folder` relative to the database, which stays valid when the two are moved or copied together. */
  readonly relative: string;
  /** Absent when Davit is used as a library. */
  readonly file?: string;
  /** The deployment has since moved its state elsewhere. */
  readonly left?: true;
}

export interface DatabaseContents {
  /** This deployment and stage have state. */
  readonly hasState: boolean;
  readonly deployments: readonly { readonly name: string; readonly stage: string }[];
  /** The deployments of this stage that were last applied from this file. */
  readonly namesOfFile: readonly string[];
  /** The deployments of this stage that have no recorded file. */
  readonly namesWithoutFile: readonly string[];
  /** The database is inside the deployment's folder. */
  readonly isInProject: boolean;
}

/** Who gave the deployment its name: the caller, the module, or nobody. */
export type Naming = "caller" | "module" | "none";

const realPath = (path: string): Promise<string> => Deno.realPath(path).catch(() => path);

function exists({ folder, file = "" }: Origin): Promise<boolean> {
  return Deno.stat(join(folder, file)).then(() => true, (error) => !(error instanceof Deno.errors.NotFound));
}

const sameFolder = (a: Origin, b: Origin): boolean => a.folder === b.folder || a.relative === b.relative;

export class OriginGuard {
  constructor(
    private readonly store: Store,
    private readonly root: string,
    private readonly file: string | undefined,
    private readonly naming: Naming,
    /** The default database, if the module names another. */
    private readonly formerPlace?: string,
  ) {}

  /** The origin is kept only in a local database, and not for a name that the caller gave. */
  get #isRemembered(): boolean {
    const { remote, label } = this.store.database;
    return this.naming !== "caller" && !remote && label !== IN_MEMORY;
  }

  /** Whether the database is inside the deployment's folder, where no other project would look for it. */
  get #holdsDatabase(): boolean {
    return this.store.database.label.startsWith(join(this.root, sep));
  }

  async remember(lease: Lease): Promise<void> {
    await this.#markFormerPlaceLeft();
    if (!this.#isRemembered) return;
    const [here, known] = await Promise.all([this.#here(), originOf(this.store)]);
    const value = { ...here, file: here.file ?? known?.file };
    if (!equal(value, known)) await lease.commit([{ key: this.store.key("origin"), value }]);
  }

  /** Refuses state that belongs to another unnamed project which still exists. */
  async confirm(): Promise<void> {
    const other = await this.#otherOrigin();
    if (other && await exists(other)) throw this.#notOurs(other);
  }

  /** If the folders do not show whose state it is, compares its addresses with those in the code. */
  async confirmWith(graph: Graph, { meta, records }: Snapshot): Promise<void> {
    if (!this.#isRemembered) return;
    if (meta.serial === 0) return await this.#refuseRenaming(graph);
    if (this.naming !== "none" || !records.some(hasObject) || resembles(graph, records)) return;
    const other = await this.#otherOrigin();
    if (other) throw this.#notOurs(other);
    // State written by 0.1.0 has no origin.
    if (!this.#holdsDatabase && graph.nodes.size > 0 && !await originOf(this.store)) throw this.#notOurs();
  }

  async describeDatabase(): Promise<DatabaseContents> {
    const { store } = this;
    const [{ serial }, neighbours] = await Promise.all([store.meta(), store.neighbours()]);
    const [here, residents] = await Promise.all([this.#here(), this.#statesOfStage()]);
    const isOurs = ({ origin }: { origin?: Origin }): boolean =>
      origin !== undefined && !origin.left && origin.file === here.file && sameFolder(origin, here);
    return {
      hasState: serial > 0,
      deployments: [...serial > 0 ? [store] : [], ...neighbours].map(({ name, stage }) => ({ name, stage })),
      namesOfFile: residents.filter(isOurs).map(({ store }) => store.name),
      namesWithoutFile: residents.filter(({ origin }) => !origin?.file).map(({ store }) => store.name),
      isInProject: this.#holdsDatabase,
    };
  }

  /** Moving state leaves a stale copy behind. Mark it, so that it is not used when the file fails to load. */
  async #markFormerPlaceLeft(): Promise<void> {
    if (!this.formerPlace || this.formerPlace === this.store.database.label || !this.file) return;
    const former = new OriginGuard(
      new Store(database(this.formerPlace), "", this.store.stage),
      this.root,
      this.file,
      "none",
    );
    try {
      const here = await former.#here();
      for (const { store, origin } of await former.#statesOfStage()) {
        const wasOurs = origin?.file ? origin.file === here.file : store.name === parse(this.file).name;
        if (!wasOurs || origin?.left) continue;
        await store.database.commit([], [{ key: store.key("origin"), value: { ...here, left: true } }]);
      }
    } finally {
      await former.store.database.close();
    }
  }

  /** Renaming an unnamed deployment's file, or giving it a name, must not build everything again. */
  async #refuseRenaming(graph: Graph): Promise<void> {
    const here = await this.#here();
    for (const { store, origin } of await this.#statesOfStage()) {
      if (!origin?.file || !sameFolder(origin, here) || parse(origin.file).name !== store.name) continue;
      if (origin.file !== here.file && await exists({ ...here, file: origin.file })) continue;
      if (!resembles(graph, (await store.load()).records)) continue;
      throw new DavitError(
        `This code is deployed as "${store.name}", after the file ${origin.file}, and would now be made again as ` +
          `"${this.store.name}". Keep its name: deployment({ name: "${store.name}" }).`,
        { kind: "refused" },
      );
    }
  }

  async #statesOfStage(): Promise<{ store: Store; origin?: Origin }[]> {
    const { stage } = this.store;
    const others = (await this.store.neighbours()).filter((each) => each.stage === stage);
    const own = (await this.store.meta()).serial > 0 ? [this.store] : [];
    const stores = [...own, ...others.map(({ name }) => new Store(this.store.database, name, stage))];
    return await Promise.all(stores.map(async (store) => ({ store, origin: await originOf(store) })));
  }

  async #otherOrigin(): Promise<Origin | undefined> {
    const known = this.naming === "none" && this.#isRemembered ? await originOf(this.store) : undefined;
    return known && !sameFolder(known, await this.#here()) ? known : undefined;
  }

  async #here(): Promise<Origin> {
    const [folder, base] = await Promise.all([this.root, dirname(this.store.database.label)].map(realPath));
    return { folder, relative: relative(base, folder), file: this.file && basename(this.file) };
  }

  #notOurs(other?: Origin): DavitError {
    const { name, database: { label } } = this.store;
    const whose = other ? `belongs to ${join(other.folder, other.file ?? "")}` : "holds other resources than this code";
    return new DavitError(
      `The state of ${titleOf(this.store)} in ${label} ${whose}, and this deployment has no name to tell ` +
        `it apart. Give it one: deployment({ name: "…" }). If that state is this project's, its name is "${name}".`,
      { kind: "refused" },
    );
  }
}

async function originOf(store: Store): Promise<Origin | undefined> {
  return (await store.database.get<Origin>(store.key("origin")))?.value;
}

/** Whether most of the addresses that state holds, or most of those that the code declares, are in both. */
function resembles({ nodes }: Graph, records: readonly StoredRecord[]): boolean {
  const held = new Set(records.filter(hasObject).map(({ address }) => address));
  const common = [...nodes.values()].filter(({ address, formerly }) => [address, ...formerly].some((a) => held.has(a)));
  return common.length * 2 > Math.min(held.size, nodes.size);
}
