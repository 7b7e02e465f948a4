/** Installs and removes packages for all the resources of a host that ask at about the same time. */
import { batched, canonical, DavitError, messageOf, sorted } from "davit/provider";
import type { SshContext } from "../provider.ts";
import type { Pool } from "../transport/mod.ts";
import { LOCKED, type Wanted } from "./managers.ts";
import { change, forgetting, noting, type OnSystem } from "./notes.ts";
import { type Changed, type Holder, holderNote, packageNote, type Packages, packagesOf } from "./packages.ts";

/** The packages that one resource holds from now on. An empty list releases them all. */
export interface Request extends Holder {
  readonly ctx: SshContext;
  readonly system: OnSystem;
  readonly versions: Readonly<Record<string, string>>;
  readonly purge: boolean;
  readonly lockTimeout: number;
}

/** Requests wait for the next tick of this length, so that steps which start together share a transaction. */
const GATHERING = 200;

interface Queue {
  readonly submit: (request: Request) => Promise<Error | undefined>;
  tick?: Promise<void>;
}

const queues = new WeakMap<Pool, Map<string, Queue>>();

export async function hold(request: Request): Promise<void> {
  const { ctx, system: { route, sudo } } = request;
  const queue: Queue = queues.getOrInsertComputed(ctx.client, () => new Map())
    .getOrInsertComputed(canonical([route, sudo]), () => ({ submit: batched(serve) }));
  await (queue.tick ??= ctx.clock.sleep(GATHERING).finally(() => queue.tick = undefined));
  const error = await queue.submit(request);
  if (error) throw error;
}

/** If the transaction fails, each request gets one of its own, so that a wrong name fails only its resource. */
async function serve(requests: Request[]): Promise<(Error | undefined)[]> {
  const [{ ctx }] = requests;
  const timeout = Math.max(...requests.map(({ lockTimeout }) => lockTimeout));
  let isWaiting = false;
  const attempt = (): Promise<boolean> =>
    transact(requests).then(() => true, (error) => {
      isWaiting = isLocked(error);
      return isWaiting ? false : Promise.reject(error);
    });
  try {
    await ctx.poll("the package lock, which another process holds", attempt, timeout);
    return requests.map(() => undefined);
  } catch (error) {
    if (requests.length === 1 || isWaiting) return requests.map(() => error as Error);
    const errors = [];
    for (const request of requests) errors.push(...await serve([request]));
    return errors;
  }
}

function isLocked(error: unknown): boolean {
  return LOCKED.test(messageOf(error));
}

/** Installing comes first, so a package that passes from one resource to another is never removed on the way. */
async function transact(requests: readonly Request[]): Promise<void> {
  const [{ ctx, system }] = requests;
  const { manager } = await packagesOf(ctx, system);
  // A package that cannot be configured must not stand in the way of its own removal.
  await change(ctx, system, "Finishing an earlier installation", manager.recover).catch(tolerate(ctx));
  const packages = await packagesOf(ctx, system);
  await install(requests, packages);

  let { holders } = packages;

  const holdersAfter = (done: readonly Holder[]): Holder[] => [
    ...holders.filter(({ id }) => !done.some((each) => each.id === id)),
    ...done.filter(({ names }) => names.length > 0),
  ];
  holders = holdersAfter(requests.map(({ id, names }) => ({ id, names: [...heldBy(packages, id), ...names] })));
  for (const [purge, group] of Map.groupBy(requests, ({ purge }) => purge)) {
    holders = holdersAfter(group);
    const released = group.flatMap(({ id, names }) => heldBy(packages, id).filter((name) => !names.includes(name)));
    if (released.length > 0) await sweep(ctx, system, { released, holders, purge });
  }
  // The notes are updated last, so that after a kill the next run still knows what to remove.
  const notes = requests.map(({ id, names }) =>
    names.length > 0 ? noting(holderNote(id), { id, names }) : forgetting([holderNote(id)])
  );
  await change(ctx, system, "Noting the packages", notes.join("\n"));
}

function heldBy({ holders }: Packages, id: string): readonly string[] {
  return holders.find((each) => each.id === id)?.names ?? [];
}

/** Logs a failure and goes on, unless it is a held lock or an interruption. */
function tolerate(ctx: SshContext): (error: unknown) => void {
  return (error) => {
    if (isLocked(error) || ctx.signal.aborted) throw error;
    ctx.log(messageOf(error));
  };
}

function lacking(requests: readonly Request[], { usable, versions }: Packages): Wanted[] {
  return requests
    .flatMap((request) => request.names.map((name) => ({ name, version: request.versions[name] })))
    .filter(({ name, version }) => !usable.has(name) || (version !== undefined && version !== versions.get(name)));
}

async function install(requests: readonly Request[], packages: Packages): Promise<void> {
  const { ctx, system } = requests[0];
  const { manager } = packages;
  const wanted = lacking(requests, packages);
  if (wanted.length === 0) return;
  // A failure is tolerated, since the source that is down may not be the one that has these packages.
  await change(ctx, system, "Updating the package lists", manager.refresh).catch(tolerate(ctx));
  const changes = await changesFor(ctx, system, wanted, packages);
  const notes = [
    ...requests.map(({ id, names }) =>
      noting(holderNote(id), { id, names: sorted([...heldBy(packages, id), ...names]) })
    ),
    ...changes.map((each) => noting(packageNote(each.name), each)),
  ];
  try {
    const name = `Installing ${sorted(wanted.map(({ name }) => name)).join(", ")}`;
    await change(ctx, system, name, [...notes, manager.install(wanted)].join("\n"), { log: true });
  } catch (error) {
    // The process that holds the lock may be installing the same packages, so drop our notes on them.
    const unchanged = changes.map(({ name }) => packageNote(name));
    if (isLocked(error)) await change(ctx, system, "Noting the packages", forgetting(unchanged));
    throw error;
  }
  const after = await packagesOf(ctx, system);
  const [missing] = lacking(requests, after);
  if (!missing) return;
  const { name, version } = missing;
  const found = after.versions.get(name);
  throw new DavitError(
    found && version ? `${name} is at ${found}, not ${version}. Give the whole version.` : `${name} is not installed.`,
  );
}

/** What an installation will change that has no note yet. */
async function changesFor(
  ctx: SshContext,
  system: OnSystem,
  wanted: readonly Wanted[],
  { manager, versions, remains, changed }: Packages,
): Promise<Changed[]> {
  const additions = words(await change(ctx, system, "Choosing the packages", manager.additions(wanted)));
  const virtual = wanted.find(({ name }) => !additions.includes(name) && !versions.has(name));
  if (virtual) {
    throw new DavitError(`${virtual.name} is only a name that other packages provide. Name the one that you want.`);
  }
  return sorted([...additions.filter((name) => !versions.has(name)), ...wanted.map(({ name }) => name)])
    .filter((name) => !changed.some((each) => each.name === name))
    .map((name) => ({ name, before: versions.get(name), hadFiles: remains.has(name) }));
}

interface Sweep {
  readonly released: readonly string[];
  /** The holders that remain. */
  readonly holders: readonly Holder[];
  readonly purge: boolean;
}

/** Undoes what Davit did to the packages that nobody holds, as far as no other package needs them. */
async function sweep(ctx: SshContext, system: OnSystem, { released, holders, purge }: Sweep): Promise<void> {
  const { manager, versions, changed } = await packagesOf(ctx, system);
  const held = new Set(holders.flatMap(({ names }) => names));
  const free = changed.filter(({ name }) => !held.has(name));
  if (free.length === 0) return;

  for (const { name, before: version } of free) {
    if (!version || !versions.has(name) || versions.get(name) === version) continue;
    await change(ctx, system, `Putting ${name} back to ${version}`, manager.install([{ name, version }]))
      .catch(tolerate(ctx));
  }

  const ours = changed.filter(({ name, before }) => !before && versions.has(name)).map(({ name }) => name);
  const loose = ours.filter((name) => !held.has(name));
  const marking = manager.unneeded(
    loose.filter((name) => released.includes(name)),
    ours.filter((name) => held.has(name)),
  );
  const unneeded = words(await change(ctx, system, "Finding what nothing needs", marking));
  const going = loose.filter((name) => unneeded.includes(name));
  const staying = loose.filter((name) => !unneeded.includes(name));
  for (const name of staying.filter((name) => released.includes(name))) {
    ctx.log(`${name} stays, because another package needs it.`);
  }
  const done = free.filter(({ name }) => !staying.includes(name));
  const purged = done.filter(({ before, hadFiles }) => purge && !before && !hadFiles).map(({ name }) => name);
  // A package that stays is kept on note while there are holders. After the last one, Davit forgets it.
  const forgotten = (holders.length > 0 ? done : free).map(({ name }) => packageNote(name));
  const script = [manager.remove(going), manager.purge(purged), forgetting(forgotten)].join("\n");
  await change(ctx, system, `Removing ${going.join(", ")}`, script, { log: true });
}

function words(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
