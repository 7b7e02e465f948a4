/** Reads the users and groups of a machine. */
import { difference } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { usableRoute } from "../remote/connect.ts";
import { quote } from "../remote/shell.ts";
import { lookAtEach, type Note, type OnSystem, parseNotes, printing } from "./notes.ts";

export interface Account {
  readonly uid: number;
  readonly gid: number;
  /** The primary one. */
  readonly group: string;
  readonly groups: readonly string[];
  readonly home: string;
  readonly shell: string;
  /** The lines of `authorized_keys`. */
  readonly keys: readonly string[];
}

export interface UserNote extends Note<Omit<Account, "keys"> & { readonly wasLogin: boolean }> {
  /** What Davit gave the user, and so may take away. */
  readonly added: Pick<Account, "groups" | "keys">;
  /** What Davit had added before the user was adopted. The code may drop it, but a delete leaves it. */
  readonly addedEarlier?: Pick<Account, "groups" | "keys">;
  /** What Davit took away and had not added. It comes back when an adopted user's resource is deleted. */
  readonly taken?: Pick<Account, "groups" | "keys">;
  /** The group of the user's name was made with it. */
  readonly hasOwnGroup?: boolean;
}

/** What Davit's own login user needs in order to keep logging in. */
export interface Login {
  /** The lines of `authorized_keys` for which Davit is known to have the private key. */
  readonly keys: readonly string[];
  readonly shells: readonly string[];
  /** The groups that it could log in without. */
  readonly spareGroups: readonly string[];
}

export interface User {
  readonly account?: Account;
  readonly note?: UserNote;
  readonly login?: Login;
}

export interface Group {
  readonly gid?: number;
  readonly note?: Note<{ readonly gid: number }>;
  /** Davit's own login user is a member. */
  readonly hasLogin: boolean;
}

type Named = OnSystem & { readonly name: string };

export const userNote = (name: string): string => `user.${name}`;
export const groupNote = (name: string): string => `group.${name}`;

const LOGIN = "login=${SUDO_USER:-$(id -un)}";

/** getent exits with 2 for a name that it does not know. Any other failure is no sign of absence. */
function entry(database: string, word: string): string {
  return `getent ${database} ${word} || [ $? = 2 ]`;
}

export async function userOf(ctx: SshContext, system: Named): Promise<User> {
  const scripts = [
    `name=${quote(system.name)}\n${printing(userNote(system.name))}`,
    `user=$(${entry("passwd", '"$name"')})\n[ -n "$user" ] || exit 0\nprintf %s "$user"`,
    `id -gn "$name" 2>/dev/null || :`,
    `getent group | awk -F: -v name="$name" 'index("," $4 ",", "," name ",") { print $1 }'`,
    `${LOGIN}\n[ "$login" != "$name" ] || { echo login; grep '^/' /etc/shells || :; }`,
    `keys=$(printf %s "$user" | cut -d: -f6)/.ssh/authorized_keys\n[ ! -f "$keys" ] || cat "$keys"`,
  ];
  const [noted, passwd, ...lists] = await lookAtEach(ctx, system, scripts);
  const [note] = parseNotes<UserNote>(noted);
  if (!passwd) return { note };
  const [, , uid, gid, , home, shell] = passwd.split(":");
  const [[group], groups, [isLogin, ...shells], keys] = lists.map((text) => text.split("\n").filter(Boolean));
  const account = { uid: Number(uid), gid: Number(gid), group, groups, home, shell, keys };
  if (!isLogin) return { account, note };

  const { Keyring, offers } = await import("../transport/credentials.ts");
  const credentials = await new Keyring(ctx.env).load(usableRoute(ctx, system.route), ctx.signal);
  const login = {
    keys: keys.filter((key) => offers(credentials, key)),
    shells: shells.filter((each) => !/nologin|false|git-shell/.test(each)),
    spareGroups: note?.before?.wasLogin ? difference(note.addedEarlier?.groups, note.added.groups).added : [],
  };
  return { account, note, login };
}

export async function groupOf(ctx: SshContext, system: Named): Promise<Group> {
  const scripts = [
    printing(groupNote(system.name)),
    entry("group", quote(system.name)),
    `${LOGIN}\nid -Gn "$login" 2>/dev/null || :`,
  ];
  const [noted, group, ofLogin] = await lookAtEach(ctx, system, scripts);
  return {
    gid: group ? Number(group.split(":")[2]) : undefined,
    note: parseNotes<Note<{ gid: number }>>(noted)[0],
    hasLogin: ofLogin.split(/\s+/).includes(system.name),
  };
}
