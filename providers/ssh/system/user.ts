import {
  chosen,
  DavitError,
  defineResource,
  derived,
  echo,
  hasUnknown,
  type Intent,
  type Live,
  set,
  setting,
  slot,
  sorted,
  z,
} from "davit/provider";
import { accountNeeds, groupLink, remotePath } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { readEach } from "../remote/probe.ts";
import { type Login, type User, type UserNote, userNote, userOf } from "./accounts.ts";
import { absent, change, forgetting, idOf, line, madeBy, noting } from "./notes.ts";
import { accountId, accountName, onSystem, uniqueName } from "./props.ts";
import {
  adding,
  changesOf,
  changing,
  deleting,
  dropped,
  except,
  lockOut,
  rejoining,
  type Target,
  union,
} from "./user_changes.ts";

const absolutePath = remotePath.regex(/^\/[^:\n]*$/, 'Takes an absolute path with no ":" in it');

const publicKey = z.string().trim().regex(
  /^(?!#)([^\0\r\n]* )?(ssh|ecdsa|sk)-[\w@.-]+ +AAAA[\w+/]+=*( [^\0\r\n]*)?$/,
  'Takes one public key, as in a .pub file: "ssh-ed25519 AAAA…"',
);

const props = z.strictObject({
  ...onSystem,
  name: accountName,
  system: setting(z.boolean().default(false)).describe(
    "A new user is one for a service: a low uid, no login shell, and no home folder unless `home` is given.",
  ),
  uid: accountId.describe("Default: a free one. Files outside the home folder keep the old one when it changes."),
  group: chosen(groupLink).optional().describe("The primary group. Default: a new one with the user's name."),
  groups: set(groupLink).default([]).describe("Further groups. Those that somebody else put the user in stay."),
  shell: chosen(absolutePath).optional(),
  home: chosen(absolutePath).optional().describe("It is made if it is missing, and never moved or deleted."),
  authorizedKeys: set(publicKey).default([]).describe("Lines for ~/.ssh/authorized_keys. Its other lines stay."),
  /** Set only by `read`, for Davit's own login user, so that the plan can refuse to lock it out. */
  login: derived(setting(z.custom<Login & Pick<UserNote, "added">>().optional())),
});

const outputs = z.object({ name: echo(z.string()), uid: echo(z.int()), home: echo(z.string()) });

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const SETTABLE = ["uid", "group", "groups", "shell", "home", "authorizedKeys"] as const;
const NOTHING: UserNote["added"] = { groups: [], keys: [] };

export const user = defineResource({
  type: "ssh.user",
  description: "A user on a host. Deleting it keeps the home folder.",
  provider,
  props,
  outputs,
  lag: 0,
  ...uniqueName<Props, Outputs>("user"),
  provides: ({ host, name }) => [slot("user", host, name), slot("group", host, name), slot("accounts", host)],
  needs: {
    group: accountNeeds.group,
    // A package may bring a group or a shell.
    groups: ({ host, groups }) => [
      slot("packages", host),
      ...Array.isArray(groups) ? groups.map((name) => slot("group", host, name)) : [],
    ],
  },
  read: (ctx, users) => readEach(users, async ({ props }) => liveOf(props, await userOf(ctx, props))),
  async find(ctx, intent): Promise<string[]> {
    const { account, note } = await userOf(ctx, intent.props);
    return account ? madeBy(intent, note, idOf(intent.props)) : [];
  },
  locate: async (ctx, props) => (await userOf(ctx, props)).account && idOf(props),
  async create(ctx, intent) {
    const { props, props: { name } } = intent;
    const { account, note } = await userOf(ctx, props);
    if (account && !ctx.takesOver) throw new DavitError(`The user ${name} has just been made by somebody else.`);
    const own = { added: NOTHING, ...account ? note : { hasOwnGroup: !props.group }, mark: ctx.markFor(intent) };
    const script = `${noting(userNote(name), own)}
if [ -z "$(getent passwd ${line(name)})" ]; then
${adding(name, props, props.system)} || { ${forgetting([userNote(name)])}; exit 1; }
fi`;
    await change(ctx, props, `Making the user ${name}`, script);
    return { id: idOf(props), outputs: await bringInLine(ctx, intent) };
  },
  async mark(ctx, subject): Promise<void> {
    const { props, isAdopted } = subject;
    const { account, note, login } = await userOf(ctx, props);
    const isNew = isAdopted && !note?.before;
    const before = { ...account, keys: undefined, wasLogin: Boolean(login) };
    const found = isNew ? { before, addedEarlier: note?.added } : note;
    const marked = { ...found, added: note?.added ?? NOTHING, mark: ctx.markFor(subject) };
    await change(ctx, props, "Noting the user", noting(userNote(props.name), marked));
  },
  sets: SETTABLE,
  handlers: {
    account: {
      keys: SETTABLE,
      accepts({ login, groups = [], authorizedKeys: keys = [], ...now }, after) {
        if (!login || hasUnknown(SETTABLE.map((key) => after[key]))) return "update";
        const managed = union(login.added, dropped({ groups, authorizedKeys: keys }, after));
        const why = lockOut(login, changesOf({ ...now, groups, keys }, managed, after));
        return why ? { refuse: refusal(after.name, why) } : "update";
      },
      run: async (ctx, update) => ({ outputs: await bringInLine(ctx, update, update.before) }),
    },
  },
  async delete(ctx, { props }): Promise<void> {
    if (ctx.parentIsGoing) return;
    const found = await userOf(ctx, props);
    if (!found.note) return;
    const name = userNote(props.name);
    const script = [
      noting(name, { ...found.note, isLeaving: true }),
      undoing(ctx, props.name, found),
      forgetting([name]),
    ].join("\n");
    await change(ctx, props, `Deleting the user ${props.name}`, script);
  },
});

function liveOf(props: Props, { account, note, login }: User): Live<Props, Outputs> | undefined {
  if (!account) return absent(note);
  const { uid, group, home, shell } = account;
  const added = note?.added ?? NOTHING;
  const among = (actual: readonly string[], ...ours: (readonly string[])[]): string[] =>
    sorted(actual.filter((item) => ours.some((list) => Array.isArray(list) && list.includes(item))));
  return {
    props: {
      uid,
      group,
      home,
      shell,
      login: login && { ...login, added },
      groups: among(account.groups, props.groups, added.groups),
      authorizedKeys: among(account.keys, props.authorizedKeys, added.keys),
    },
    outputs: { name: props.name, uid, home },
    mark: note?.mark ?? {},
  };
}

async function bringInLine(
  ctx: SshContext,
  intent: Intent<Props>,
  before: Partial<Props> = {},
): Promise<Partial<Outputs>> {
  const { props, props: { name } } = intent;
  const { account, note = { mark: ctx.markFor(intent), added: NOTHING }, login } = await userOf(ctx, props);
  if (!account) throw new DavitError(`The user ${name} is gone. Apply again.`);
  const changes = changesOf(account, union(note.added, dropped(before, props)), props);
  const why = login && lockOut(login, changes);
  if (why) throw new DavitError(refusal(name, why));
  const during = union(note.added, changes.gained);
  const after = {
    groups: during.groups.filter((group) => props.groups.includes(group)),
    keys: during.keys.filter((key) => props.authorizedKeys.includes(key)),
  };
  const taken = union(note.taken ?? NOTHING, except(changes.lost, note.added));
  const [first, last] = [during, after].map((added) => noting(userNote(name), { ...note, added, taken }));
  await change(ctx, props, `Changing the user ${name}`, [first, changing(name, account, changes), last].join("\n"));
  return liveOf(props, await userOf(ctx, props))!.outputs!;
}

/** Script text that deletes a user that Davit made, and puts any other back as it was. */
function undoing(ctx: SshContext, name: string, { account, note, login }: User): string {
  if (!account) return "";
  const { before, added, addedEarlier = NOTHING, taken = NOTHING, hasOwnGroup = false } = note!;
  const returning = before ? taken : NOTHING;
  // What Davit had added before the adoption, and the code has dropped since, does not come back.
  const groups = union(addedEarlier, returning).groups.filter((group) => account.groups.includes(group));
  const authorizedKeys = [...addedEarlier.keys.filter((key) => account.keys.includes(key)), ...returning.keys];
  const target: Target = { ...before, groups, authorizedKeys };
  const changes = changesOf(account, added, target);
  if (login && (!before || lockOut({ ...login, shells: [before.shell] }, changes))) {
    ctx.log(`The user ${name} stays as it is, because Davit logs in as that user.`);
    return "";
  }
  const last = before ? rejoining(name, returning.groups) : deleting(name, account, hasOwnGroup);
  return `${changing(name, account, changes)}\n${last}`;
}

function refusal(name: string, why: string): string {
  return `Davit logs in as ${name}, and could be locked out: ${why}. Have the host log in another way first.`;
}
