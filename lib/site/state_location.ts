/** Where a deployment's state is kept, and under which name. */
import { join, parse, resolve } from "node:path";
import { NAME, NAME_RULE } from "../model/address.ts";
import { stageOptions } from "../model/deployment.ts";
import type { Env, ProviderContext } from "../model/provider.ts";
import type { BucketKinds } from "../state/bucket/bucket.ts";
import { bucketDatabase } from "../state/bucket/database.ts";
import { type Database, database, IN_MEMORY, isUrl } from "../state/database.ts";
import { DavitError } from "../util/errors.ts";
import type { Code } from "./code.ts";
import type { OpenOptions } from "./options.ts";
import type { Naming } from "./origin.ts";

export interface StateLocation {
  /** The path or URL of the database. */
  readonly place: string;
  /** No location was configured. */
  readonly isDefault: boolean;
  /** The default place, if the module names another. */
  readonly formerPlace?: string;
  readonly name: string;
  /** The name that the deployment has when nobody gives one. */
  readonly defaultName: string;
  readonly naming: Naming;
}

const SCHEME = /^([a-z][a-z\d+.-]+):\/\//i;

export function locateState(
  { deployment, stage }: Code,
  options: OpenOptions,
  { root, env, file }: { readonly root: string; readonly env: Env; readonly file?: string },
): StateLocation {
  const own = deployment.options;
  const given = options.state ?? env("DAVIT_STATE");
  const declared = stageOptions(deployment, stage).state ?? own.state;
  if (given?.trim() === "") {
    throw new DavitError(
      "The state's location (--state or DAVIT_STATE) is empty. Give a path or a URL, or unset it.",
    );
  }
  const byDefault = join(root, ".davit", "state.db");
  const place = given ? resolvePlace(".", given) : resolvePlace(root, declared ?? byDefault);
  const explicit = options.name ?? own.name;
  if (!explicit && SCHEME.test(place)) {
    throw new DavitError(
      "Remote state needs an explicit name, so that two projects cannot take each other's resources for their own. " +
        'Write: export default deployment({ name: "…" }).',
    );
  }
  if (explicit !== undefined && !NAME.test(explicit)) {
    throw new DavitError(`"${explicit}" cannot name a deployment. ${NAME_RULE}`);
  }
  const defaultName = file ? parse(file).name : "deploy";
  return {
    place,
    isDefault: !given && !declared,
    formerPlace: !given && declared ? byDefault : undefined,
    name: explicit ?? defaultName,
    defaultName,
    naming: options.name ? "caller" : own.name ? "module" : "none",
  };
}

export function resolvePlace(base: string, place: string): string {
  if (SCHEME.test(place.trim())) return place.trim();
  // A URL with a missing slash would be read as a path, and so as a new, empty state.
  const scheme = /^(\w{2,}):\//.exec(place)?.[1];
  if (scheme) throw new DavitError(`The state's URL lacks a slash. Start it with ${scheme}://.`);
  return place === IN_MEMORY ? place : resolve(base, place);
}

/** Opens nothing until it is used. */
export function databaseAt(
  place: string,
  buckets: BucketKinds,
  ctx: Pick<ProviderContext, "env" | "root" | "prompt">,
): Database {
  const scheme = SCHEME.exec(place)?.[1].toLowerCase();
  if (!scheme || isUrl(place)) return database(place);
  if (Object.hasOwn(buckets, scheme)) return bucketDatabase(place, buckets[scheme], ctx);
  const kinds = Object.keys(buckets).map((kind) => `${kind}://BUCKET/PREFIX, `).join("");
  throw new DavitError(
    `State is a path, ${kinds}or the http(s) URL of a Deno KV server. ${scheme}:// is none of these.`,
  );
}
