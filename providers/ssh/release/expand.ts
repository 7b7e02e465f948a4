/** Expands a release into its parts. */
import {
  type Args,
  chunks,
  DavitError,
  declared,
  type DeclarePart,
  type Drain,
  isDrain,
  type Resource,
  type z,
} from "davit/provider";
import { releaseHost } from "./host.ts";
import { releaseMigration } from "./migration.ts";
import type { written } from "./props.ts";
import { releaseSource } from "./source.ts";
import { releaseUpload } from "./upload.ts";

type Written = Args<z.ZodObject<typeof written>>;
type Host = Resource<"ssh.host">;

const OWN_PARTS = ["source", "drain"];

export function expand(props: Written, part: DeclarePart): Record<string, unknown> {
  const { path, owner, group, sudo, activate, deactivate, healthCheck, environment, timeout } = props;
  const hosts = hostsOf(props);
  const { exclude, include, keep } = props;
  const source = part("source", releaseSource, { source: props.source, exclude, include, keep, shared: props.shared });
  const release = source.releases.map(([first]) => first);
  const balancer = drainOf(props);
  const drain = balancer?.declare(part, "drain");

  const uploads: Resource[] = [];
  const batches: Resource[][] = [];
  let migration: Resource | undefined;
  for (const batch of chunks([...hosts], batchSize(props, hosts.size))) {
    const dependsOn = batches.at(-1);
    batches.push(batch.map(([host, name]) => {
      const common = { host, path, sudo, release, source };
      const movedFrom = declared(host)!.formerNames.filter((each) => !OWN_PARTS.includes(each));
      const upload = part(`${name}:upload`, releaseUpload, { ...common, owner, group, shared: props.shared }, {
        movedFrom: movedFrom.map((each) => `${each}:upload`),
      });
      uploads.push(upload);
      migration ??= props.migrate === undefined ? undefined : part("migrate", releaseMigration, {
        host,
        path,
        sudo,
        environment,
        timeout,
        run: props.migrate,
        digest: source.digest,
        chosen: release,
      }, { dependsOn: [upload] });
      return part(name, releaseHost, {
        ...common,
        activate,
        deactivate,
        healthCheck,
        environment,
        timeout,
        triggers: triggersFor(host, hosts, props),
        hostName: name,
        migration: migration?.id,
        upload,
        drain,
        balancer: drain && [drain],
      }, { dependsOn, movedFrom });
    }));
  }
  return {
    release,
    releases: source.releases,
    digest: source.digest,
    uploads,
    switches: batches.flat(),
    balancers: balancer?.fills,
    drain: undefined,
    triggers: undefined,
  };
}

/** Each host with its name, which keys its parts. */
function hostsOf({ hosts, migrate }: Written): Map<Host, string> {
  if (!Array.isArray(hosts)) throw notPlain("hosts");
  const names = new Map<Host, string>();
  for (const host of hosts) {
    const name = declared(host)?.name;
    if (name === undefined) throw new DavitError("hosts: Takes each ssh.host itself, not an id or a reference.");
    if (names.has(host)) throw new DavitError(`hosts: ssh.host.${name} is listed twice. Remove one.`);
    if (OWN_PARTS.includes(name) || (name === "migrate" && migrate !== undefined)) {
      throw new DavitError(`hosts: A release has a part of its own called "${name}". Give the host another name.`);
    }
    names.set(host, name);
  }
  return names;
}

function batchSize({ batch = 1 }: Written, hosts: number): number {
  if (typeof batch === "number") return batch;
  if (typeof batch !== "string") throw notPlain("batch");
  return Math.max(1, Math.floor(hosts * parseInt(batch) / 100));
}

function drainOf({ drain }: Written): Drain | undefined {
  if (drain === undefined || isDrain(drain)) return drain;
  throw notPlain("drain");
}

/** Leaves out triggers on other hosts. Otherwise adding a host, with its files, would restart all the rest. */
function triggersFor(host: Host, hosts: ReadonlyMap<unknown, string>, { triggers }: Written): Written["triggers"] {
  if (!Array.isArray(triggers)) return triggers;
  return triggers.flat(Infinity).filter((trigger) => {
    const home = declared(trigger)?.props.host;
    return home === host || !hosts.has(home);
  });
}

function notPlain(prop: string): DavitError {
  return new DavitError(`${prop}: The plan's steps follow from it, so it takes a plain value and no reference.`);
}
