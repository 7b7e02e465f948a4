/** The lifecycle that all Compute objects share. */
import {
  type Behaviour,
  DavitError,
  defineResource,
  type Definition,
  equal,
  type Intent,
  type Live,
  slot,
  type Subject,
  type Update,
  type z,
} from "davit/provider";
import { change, type Ctx, type Doc, get, look, need } from "../api/calls.ts";
import { isAbsence } from "../api/errors.ts";
import { above, COLLECTIONS, nameOf, partsOf } from "../api/paths.ts";
import type { Body } from "../api/transport.ts";
import { type Compute, provider } from "../provider.ts";
import { idFor, spelling } from "./links.ts";
import {
  ensureSame,
  isNamesake,
  markDescription,
  type MarkedObject,
  markLabels,
  markOn,
  setLabels,
  userDescription,
  userLabels,
} from "./marks.ts";
import { merged } from "./merge.ts";
import { findMissing, listMarked } from "./search.ts";
import type { Table } from "./table.ts";

interface Props {
  readonly name?: string;
  readonly description: string;
  readonly region?: string;
  readonly zone?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly [key: string]: unknown;
}
type Outputs = Record<string, unknown>;
type Shared = Behaviour<Props, Outputs, Compute>;
type AnyTable = Table<string, z.ZodObject, z.ZodObject, Doc>;

const UNFINISHED = /^(CREATING|PENDING|PROVISIONING|RESERVING|RESTORING|STAGING|UPLOADING)$/;
const BROKEN: Readonly<Record<string, string>> = {
  FAILED: "Google failed to make it",
  DELETING: "it is being deleted",
};

/** What a table has beyond a definition. */
const OWN_ENTRIES: Record<Exclude<keyof AnyTable, keyof Definition<string, z.ZodObject, z.ZodObject, Compute>>, true> =
  {
    collection: true,
    body: true,
    query: true,
    view: true,
    later: true,
    patched: true,
    acceptsPatch: true,
    itemKey: true,
    released: true,
    beforeDelete: true,
  };

export function defineObject<
  const Kind extends string,
  Schema extends z.ZodObject,
  Offers extends z.ZodObject,
  D extends Doc,
>(table: Table<Kind, Schema, Offers, D>): ReturnType<typeof defineResource<Kind, Schema, Offers, Compute>> {
  const behaviour = new Lifecycle(table as unknown as AnyTable).behaviour();
  const rest = Object.fromEntries(Object.entries(table).filter(([key]) => !Object.hasOwn(OWN_ENTRIES, key)));
  return defineResource({ ...rest, provider, ...behaviour } as unknown as Definition<Kind, Schema, Offers, Compute>);
}

class Lifecycle {
  readonly #hasLabels: boolean;
  readonly #marksLabels: boolean;
  /** A description that cannot be changed keeps the mark that it was made with, or none. */
  readonly #canRemark: boolean;

  constructor(private readonly table: AnyTable) {
    this.#hasLabels = "labels" in table.props.shape;
    this.#marksLabels = this.#hasLabels && !table.later?.includes("labels");
    this.#canRemark = this.#marksLabels || Boolean(table.patched?.includes("description"));
  }

  behaviour(): Shared {
    const { collection, patched, acceptsPatch, released = {}, later = [] } = this.table;
    const own = this.table as unknown as Shared;
    const { level } = COLLECTIONS[collection];
    const handlers: NonNullable<Shared["handlers"]> = {
      ...patched && {
        settings: {
          keys: patched,
          accepts: acceptsPatch,
          run: (ctx, update) => this.#patch(ctx, update, (now) => this.#updated(update, now)),
        },
      },
      ...this.#hasLabels && {
        labels: {
          keys: ["labels"],
          run: (ctx, update) => {
            const mark = this.#marksLabels ? markLabels(ctx, update) : {};
            return setLabels(ctx, update.id, mark, (now) => merged(update, "labels", now));
          },
        },
      },
      ...own.handlers,
    };
    const releases = { ...mapValues(released, (without, key) => this.#releaser(key, without!)), ...own.release };
    return {
      handlers: mapValues(handlers, (handler) => ({ ...handler, run: guarded(handler.run) })),
      sets: Object.values(handlers).flatMap(({ keys }) => keys).filter((key) => !later.includes(key)),
      release: mapValues(releases, (release) => guarded(release!)),
      // The region or zone is normalised first, since short names are completed with it.
      normalize: { ...level !== "global" && { [level]: placed(level) }, ...own.normalize },
      claims: (props, self) => [
        props.name !== undefined && slot("name", collection, props.region, props.zone, props.name),
        ...own.claims?.(props, self) ?? [],
      ],
      read: (ctx, subjects) =>
        Promise.all(subjects.map((each) => this.#read(ctx, each).catch((error: Error) => error))),
      locate: async (ctx, props) => {
        const id = props.name && this.#idFor(ctx, props, props.name);
        return id && await get(ctx, id) && id;
      },
      find: async (ctx, { props, uniqueName, token }) => {
        const id = this.#idFor(ctx, props, props.name ?? uniqueName);
        const doc = await get(ctx, id);
        return doc && markOn(doc).token === token ? [id] : [];
      },
      missing: (ctx, ids) => findMissing(ctx, collection, ids),
      create: (ctx, intent) => this.#create(ctx, intent),
      list: (ctx, search) => listMarked(ctx, collection, search),
      mark: this.#canRemark ? guarded((ctx, subject) => this.#mark(ctx, subject)) : undefined,
      delete: (ctx, subject) => this.#delete(ctx, subject),
    };
  }

  #idFor({ location }: Ctx, props: Props, reference: string): string {
    return idFor(this.table.collection, reference, { location, props });
  }

  async #body(ctx: Ctx, id: string, marked: MarkedObject, props: Props, current?: Doc): Promise<Body> {
    const description = this.#marksLabels ? props.description : markDescription(ctx, marked, props.description);
    return {
      description,
      ...await this.table.body(props, { ctx, scope: above(above(id)), name: nameOf(id), token: marked.token, current }),
    };
  }

  async #create(ctx: Ctx, intent: Intent<Props>): Promise<{ id: string }> {
    const { props, uniqueName, token } = intent;
    const name = props.name ?? uniqueName;
    const id = this.#idFor(ctx, props, name);
    const labels = this.#marksLabels ? { ...props.labels, ...markLabels(ctx, intent) } : undefined;
    const body = { name, labels, ...await this.#body(ctx, id, intent, props) };
    await change(ctx, () => ({ method: "insert", path: above(id), body, query: this.table.query?.(props) }), token);
    return { id };
  }

  async #read(ctx: Ctx, subject: Subject<Props, Outputs>): Promise<Live<Props, Outputs> | undefined> {
    const id = this.#ownId(ctx, subject);
    const doc = await look(ctx, id);
    if (!doc || isNamesake(doc, subject)) return undefined;
    const { props, outputs } = await this.table.view(doc, ctx, { ...subject, id });
    const { name, region, zone } = partsOf(id);
    const identity = { name, ...region && { region }, ...zone && { zone } };
    const { status = "" } = doc;
    return {
      id,
      props: {
        ...identity,
        description: userDescription(doc),
        ...this.#hasLabels && { labels: userLabels(doc) },
        ...props,
      },
      outputs: { ...identity, selfLink: doc.selfLink, uid: doc.id, ...outputs },
      mark: markOn(doc),
      pending: UNFINISHED.test(status) ? status : undefined,
      broken: BROKEN[status],
    };
  }

  /** `adopt` takes whatever a link takes, within the project. */
  #ownId(ctx: Ctx, { id: given, props }: Subject<Props, Outputs>): string {
    const { type, collection } = this.table;
    if (!spelling(collection).pattern.test(given)) throw new DavitError(`"${given}" is no name or link of a ${type}.`);
    const id = this.#idFor(ctx, props, given);
    if (partsOf(id).project === ctx.location.project) return id;
    throw new DavitError(`${id} is not in ${ctx.location.project}. Give it a provider for its own project.`);
  }

  /** Sends the fields in which the object, as it is right now, differs from what `wanted` makes of it. */
  #patch(ctx: Ctx, subject: Subject<Props, Outputs>, wanted: (now: Props) => Props): Promise<void> {
    const { id } = subject;
    return change(ctx, async () => {
      const doc = await need(ctx, id);
      const live: Props = { description: userDescription(doc), ...(await this.table.view(doc, ctx, subject)).props };
      const now = { ...subject.props, ...Object.fromEntries(this.table.patched!.map((key) => [key, live[key]])) };
      const before: Body = { ...await this.#body(ctx, id, subject, now, doc), description: doc.description ?? "" };
      const after: Body = {
        ...await this.#body(ctx, id, subject, wanted(now), doc),
        ...!this.table.patched!.includes("description") && { description: before.description },
      };
      const fields = Object.keys({ ...before, ...after }).filter((field) => !equal(before[field], after[field]));
      const body = Object.fromEntries(fields.map((field) => [field, after[field] ?? null]));
      return fields.length > 0
        ? { method: "patch", path: id, body: { ...body, fingerprint: doc.fingerprint } }
        : undefined;
    });
  }

  /** The props that the plan left alone keep the values that they have now. */
  #updated(update: Update<Props, Outputs>, now: Props): Props {
    const { patched = [], itemKey } = this.table;
    const changes = patched.filter(update.changed).map((key) => [key, merged(update, key, now[key], itemKey)]);
    return { ...now, ...Object.fromEntries(changes) };
  }

  #releaser(
    key: string,
    without: (items: unknown, ids: string[]) => unknown,
  ): (ctx: Ctx, subject: Subject<Props, Outputs>, ids: string[]) => Promise<void> {
    return (ctx, subject, ids) => this.#patch(ctx, subject, (now) => ({ ...now, [key]: without(now[key], ids) }));
  }

  async #mark(ctx: Ctx, subject: Subject<Props, Outputs>): Promise<void> {
    if (this.#marksLabels) await setLabels(ctx, subject.id, markLabels(ctx, subject));
    else await this.#patch(ctx, subject, (now) => now);
  }

  async #delete(ctx: Ctx, subject: Subject<Props, Outputs>): Promise<void> {
    await change(ctx, async () => {
      const doc = await get(ctx, subject.id);
      if (!doc || isNamesake(doc, subject)) return undefined;
      await this.table.beforeDelete?.(ctx, doc);
      return { method: "delete", path: subject.id };
    }).catch((error) => isAbsence(error, subject.id) ? undefined : Promise.reject(error));
  }
}

/** An object stays where it is when the default changes. */
function placed(level: "region" | "zone"): NonNullable<Shared["normalize"]>[string] {
  return (value, { applied, client }) => {
    const place = value ?? applied?.[level] ?? client.defaults[level];
    if (place) return place;
    const variable = `CLOUDSDK_COMPUTE_${level.toUpperCase()}`;
    throw new DavitError(`Missing. Give it here or in gcp.config({ ${level} }), or set ${variable}.`);
  };
}

/** Google's calls go by name alone, so each change first checks that the object is still the planned one. */
function guarded<C extends Ctx, S extends Subject<Props, Outputs>, Rest extends unknown[], T>(
  action: (ctx: C, subject: S, ...rest: Rest) => T,
): (ctx: C, subject: S, ...rest: Rest) => Promise<Awaited<T>> {
  return async (ctx, subject, ...rest): Promise<Awaited<T>> => {
    await ensureSame(ctx, subject);
    return await action(ctx, subject, ...rest);
  };
}

function mapValues<T, U>(object: Readonly<Record<string, T>>, map: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
