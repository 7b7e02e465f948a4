/** Works out how a user's account gets from what it is to what it should be. */
import { sorted } from "davit/provider";
import { pathWord, quote } from "../remote/shell.ts";
import type { Account, Login, UserNote } from "./accounts.ts";
import { line } from "./notes.ts";

/** What is left out stays as it is. Of groups and keys, only those that Davit manages are taken away. */
export interface Target {
  readonly uid?: number;
  readonly group?: string;
  readonly home?: string;
  readonly shell?: string;
  readonly groups: readonly string[];
  readonly authorizedKeys: readonly string[];
}

export interface Changes extends Omit<Target, "groups" | "authorizedKeys"> {
  readonly gained: UserNote["added"];
  readonly lost: UserNote["added"];
}

export function changesOf(
  now: Partial<Pick<Account, "uid" | "group" | "home" | "shell">> & UserNote["added"],
  managed: UserNote["added"],
  target: Target,
): Changes {
  const other = <K extends "uid" | "group" | "home" | "shell">(key: K): Target[K] | undefined =>
    target[key] === now[key] ? undefined : target[key];
  const { groups, authorizedKeys: keys } = target;
  // Keys lie in the home folder, so a new one starts without them.
  const keysNow = other("home") ? [] : now.keys;
  return {
    uid: other("uid"),
    group: other("group"),
    home: other("home"),
    shell: other("shell"),
    gained: { groups: without(groups, now.groups), keys: without(keys, keysNow) },
    lost: {
      groups: without(managed.groups, groups).filter((group) => now.groups.includes(group)),
      keys: without(managed.keys, other("home") ? [] : keys).filter((key) => now.keys.includes(key)),
    },
  };
}

/** Why these changes could lock out Davit's own login user, if they could. */
export function lockOut({ keys, shells, spareGroups }: Login, changes: Changes): string | undefined {
  const [group] = without(changes.lost.groups, spareGroups);
  const fixed = (["uid", "group", "home"] as const).find((key) => changes[key] !== undefined);
  if (fixed) return `its ${fixed} would change`;
  if (changes.shell && !shells.includes(changes.shell)) return `${changes.shell} is not a login shell in /etc/shells`;
  if (group) return `it would leave the group ${group}`;
  if (changes.lost.keys.length > 0 && without(keys, changes.lost.keys).length === 0) {
    return "none of the keys that would remain is the host's `identityFile` or `privateKey`";
  }
}

export function union(a: UserNote["added"], b: UserNote["added"]): UserNote["added"] {
  return { groups: sorted([...a.groups, ...b.groups]), keys: sorted([...a.keys, ...b.keys]) };
}

/** The groups and keys that the code no longer lists, whoever added them. */
export function dropped(before: Partial<Target>, after: Target): UserNote["added"] {
  return except(
    { groups: before.groups ?? [], keys: before.authorizedKeys ?? [] },
    { groups: after.groups, keys: after.authorizedKeys },
  );
}

export function except(a: UserNote["added"], b: UserNote["added"]): UserNote["added"] {
  return { groups: without(a.groups, b.groups), keys: without(a.keys, b.keys) };
}

/** Script text that puts a user back in those of the groups that still exist. */
export function rejoining(name: string, groups: readonly string[]): string {
  return groups.map((group) =>
    `[ -z "$(getent group ${quote(group)})" ] || ${line("usermod", "--append", "--groups", group, name)}`
  ).join("\n");
}

/** Script text for the changes. A key is added before another goes, so one of them always works. */
export function changing(name: string, { home: oldHome }: Account, changes: Changes): string {
  const { uid, group, home, shell, gained, lost } = changes;
  const options = optionsFor({ uid, gid: group, home, shell });
  return [
    home ? editingKeys(name, oldHome, [], lost.keys) : "",
    options.length > 0 ? line("usermod", ...options, name) : "",
    home || gained.keys.length > 0 ? makingHome(name, home ?? oldHome) : "",
    editingKeys(name, home ?? oldHome, gained.keys, home ? [] : lost.keys),
    gained.groups.length > 0 ? line("usermod", "--append", "--groups", gained.groups.join(), name) : "",
    ...lost.groups.map((each) => line("gpasswd", "--delete", name, each)),
  ].join("\n");
}

function optionsFor(values: Readonly<Record<string, string | number | undefined>>): (string | number)[] {
  return Object.entries(values).flatMap(([key, value]) => value === undefined ? [] : [`--${key}`, value]);
}

function makingHome(name: string, home: string): string {
  const folder = pathWord(home);
  return `[ -e ${folder} ] || install -d -m 750 -o ${quote(name)} -g "$(id -g ${quote(name)})" ${folder}`;
}

/** It runs as the user, who could otherwise lead root elsewhere with a link. Other lines of the file stay. */
function editingKeys(name: string, home: string, add: readonly string[], remove: readonly string[]): string {
  if (add.length + remove.length === 0) return "";
  const script = `set -e
umask 077
cd ${pathWord(home)}
mkdir -p .ssh
file=.ssh/authorized_keys
[ ! -L $file ] || file=$(readlink -f $file)
[ ! -e "$file" ] || cp -p "$file" "$file.new"
{
  [ ! -e "$file" ] || grep -avxF ${line(...[...add, ...remove].flatMap((key) => ["-e", key]))} "$file" || [ $? = 1 ]
  ${add.length > 0 ? line("printf", "%s\\n", ...add) : ""}
} >"$file.new"
mv -f "$file.new" "$file"
[ -s "$file" ] || { rm "$file"; rmdir .ssh 2>/dev/null || :; }`;
  return `printf %s ${quote(script)} | runuser -u ${quote(name)} -- sh`;
}

/**
 * Script text that makes a user. If a deleted user left the home folder, its uid is reused, so that the files have an
 * owner again.
 */
export function adding(name: string, { uid, group, home, shell }: Target, system: boolean): string {
  const folder = pathWord(home ?? `/home/${name}`);
  const options = optionsFor({ uid, gid: group, home, shell: shell ?? (system ? "/usr/sbin/nologin" : undefined) });
  const flags = [...system ? ["--system"] : [], system && !home ? "--no-create-home" : "--create-home"];
  const orphan = `if [ -d ${folder} ] && [ -z "$(getent passwd "$(stat -c %u ${folder})")" ]; then
  set -- --uid "$(stat -c %u ${folder})"
fi`;
  return `set --
${uid === undefined ? orphan : ""}
${line("useradd", ...flags, ...group ? [] : ["--user-group"], ...options)} "$@" ${quote(name)}`;
}

/** Script text that deletes a user. userdel takes along a group of the same name, even one that is somebody else's. */
export function deleting(name: string, { gid, group }: Account, hasOwnGroup: boolean): string {
  const hasGroup = `[ -n "$(getent group ${quote(name)})" ]`;
  return [
    `[ -z "$(getent passwd ${quote(name)})" ] || ${line("userdel", name)}`,
    hasOwnGroup ? `! ${hasGroup} || ${line("groupdel", name)} || :` : "",
    !hasOwnGroup && group === name ? `${hasGroup} || ${line("groupadd", "--gid", gid, name)}` : "",
  ].join("\n");
}

function without(items: readonly string[], others: readonly string[]): string[] {
  return items.filter((item) => !others.includes(item));
}
