/** Props that point at other objects. They take a resource, a name, a partial path or a link, and hold the id. */
import { DavitError, isUnknown, type Location, parent, sorted } from "davit/provider";
import {
  type Collection,
  COLLECTIONS,
  LINK_START,
  NAME,
  partsOf,
  pathAt,
  pathOf,
  PROJECT,
  regionOf,
} from "../api/paths.ts";

/** What `normalize` knows of the object that holds a link. */
export interface Holder {
  readonly location: Location;
  readonly props: { readonly name?: string; readonly region?: string; readonly zone?: string };
}

/** The plain ways to name an object of a collection, and any `others`. */
export function spelling(collection: Collection, ...others: string[]): { pattern: RegExp } {
  const { level } = COLLECTIONS[collection];
  const scope = level === "global" ? level : `${level}s/[-a-z0-9]+`;
  const path = `(?:(?:${LINK_START})?projects/${PROJECT}/)?${scope}/${collection}/`;
  return { pattern: new RegExp(`^(?:${[`(?:${path})?${NAME}`, ...others].join("|")})$`) };
}

/** The id that a name, a partial path or a link stands for. */
export function idFor(collection: Collection, reference: string, { location: { project }, props }: Holder): string {
  const path = pathOf(reference);
  if (path.includes("/")) return path.startsWith("projects/") ? path : `projects/${project}/${path}`;
  if (COLLECTIONS[collection].level === "zone" && !props.zone) {
    throw new DavitError(`"${path}" could be in any zone. Give the resource, or "zones/ZONE/${collection}/${path}".`);
  }
  return pathAt({ project, region: props.region, zone: props.zone }, collection, path);
}

/** A `normalize` for a link or a set of them. Google lets no object use one in another region or zone. */
export function linked(collection: Collection): <T>(value: T, holder: Holder) => T {
  function complete(value: unknown, holder: Holder): unknown {
    if (Array.isArray(value)) return sorted(value.map((item) => complete(item, holder)));
    if (typeof value !== "string") return value;
    const place = holder.props.zone ?? holder.props.region;
    // A bare name is unknown for as long as its region or zone is.
    if (isUnknown(place) && COLLECTIONS[collection].level !== "global" && !value.includes("/")) return place;
    const id = idFor(collection, value, holder);
    if (isUnknown(place)) return id;
    const here = holder.props;
    const there = partsOf(id);
    const [own, other] = here.zone && there.zone ? [here.zone, there.zone] : [regionOf(here), regionOf(there)];
    if (own && other && own !== other) {
      throw new DavitError(`${id} is in ${other}, and this is in ${own}. Put both in the same place.`);
    }
    return id;
  }
  return complete as <T>(value: T, holder: Holder) => T;
}

export const network = parent("gcp.network", spelling("networks")).optional()
  .describe("Default: the project's default network.");
export const subnetwork = parent("gcp.subnetwork", spelling("subnetworks")).optional();

/** A `normalize` for `network`. A subnetwork brings its own. */
export function networkOrDefault(value: string | undefined, holder: Holder): string | undefined {
  const implied = "subnetwork" in holder.props && holder.props.subnetwork !== undefined;
  return linked("networks")(value ?? (implied ? undefined : "default"), holder);
}
