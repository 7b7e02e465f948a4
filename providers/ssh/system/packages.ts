/** The packages of a machine, and Davit's notes on who holds which. */
import type { SshContext } from "../provider.ts";
import { LIST_PACKAGES, type Manager, MANAGERS } from "./managers.ts";
import { lookAtEach, type OnSystem, parseNotes, printing } from "./notes.ts";

/** A resource, of any deployment, and the packages that it names. */
export interface Holder {
  readonly id: string;
  readonly names: readonly string[];
}

/** A package that Davit installed, or whose version it changed. */
export interface Changed {
  readonly name: string;
  /** The version that it had. Left out if it was not there. */
  readonly before?: string;
  /** An earlier installation had left its configuration, which is not Davit's to purge. */
  readonly hadFiles?: boolean;
}

export interface Packages {
  readonly manager: Manager;
  /** The version of each package that is on the machine, even in part. */
  readonly versions: ReadonlyMap<string, string>;
  /** Those that are installed in full. */
  readonly usable: ReadonlySet<string>;
  /** Removed, but not purged. */
  readonly remains: ReadonlySet<string>;
  readonly holders: readonly Holder[];
  readonly changed: readonly Changed[];
}

export const holderNote = (id: string): string => `holder.${id}`;
export const packageNote = (name: string): string => `package.${name}`;

export async function packagesOf(ctx: SshContext, system: OnSystem): Promise<Packages> {
  const scripts = [LIST_PACKAGES, printing(holderNote(""), "*"), printing(packageNote(""), "*")];
  const [listed, holders, changed] = await lookAtEach(ctx, system, scripts);
  const [[manager], ...rows] = listed.trim().split("\n").map((row) => row.split(" "));
  const having = (status: RegExp): string[][] => rows.filter((row) => status.test(row[1]));
  return {
    manager: MANAGERS[manager],
    versions: new Map(having(/^(installed|unpacked|half-|triggers-)/).map(([name, , version]) => [name, version])),
    usable: new Set(having(/^(installed|triggers-)/).map(([name]) => name)),
    remains: new Set(having(/^config-files/).map(([name]) => name)),
    holders: parseNotes(holders),
    changed: parseNotes(changed),
  };
}
