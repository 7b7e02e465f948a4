import { defineResource, echo, setting, slot, z } from "davit/provider";
import { provider } from "../provider.ts";
import { readEach } from "../remote/probe.ts";
import { groupNote, groupOf } from "./accounts.ts";
import { absent, change, forgetting, idOf, line, madeBy, noting } from "./notes.ts";
import { accountId, accountName, onSystem, uniqueName } from "./props.ts";

const props = z.strictObject({
  ...onSystem,
  name: accountName,
  gid: accountId.describe("Default: a free one. Files keep the id that they have when it changes."),
  system: setting(z.boolean().default(false)).describe("A new group gets its id from the range for services."),
});

const outputs = z.object({ name: echo(z.string()), gid: echo(z.int()) });

type Props = z.output<typeof props>;

export const group = defineResource({
  type: "ssh.group",
  description: "A group of users on a host.",
  provider,
  props,
  outputs,
  lag: 0,
  ...uniqueName<Props, z.output<typeof outputs>>("group"),
  provides: ({ host, name }) => [slot("group", host, name), slot("accounts", host)],
  read: (ctx, groups) =>
    readEach(groups, async ({ props }) => {
      const { gid, note } = await groupOf(ctx, props);
      return gid === undefined
        ? absent(note)
        : { props: { gid }, outputs: { name: props.name, gid }, mark: note?.mark ?? {} };
    }),
  async find(ctx, intent): Promise<string[]> {
    const { gid, note } = await groupOf(ctx, intent.props);
    return gid === undefined ? [] : madeBy(intent, note, idOf(intent.props));
  },
  locate: async (ctx, props) => (await groupOf(ctx, props)).gid === undefined ? undefined : idOf(props),
  async create(ctx, intent) {
    const { props, props: { name, gid, system } } = intent;
    const before = ctx.takesOver ? (await groupOf(ctx, props)).note?.before : undefined;
    const id = gid === undefined ? [] : ["--gid", gid];
    const script = `${noting(groupNote(name), { mark: ctx.markFor(intent), before })}
if getent group ${line(name)} >/dev/null; then ${gid === undefined ? ":" : renumbering(name, gid)}
else ${line("groupadd", ...system ? ["--system"] : [], ...id, name)} || { ${forgetting([groupNote(name)])}; exit 1; }
fi`;
    await change(ctx, props, `Making the group ${name}`, script);
    return { id: idOf(props) };
  },
  async mark(ctx, subject): Promise<void> {
    const { props, isAdopted } = subject;
    const { gid, note } = await groupOf(ctx, props);
    const before = note?.before ?? (isAdopted ? { gid } : undefined);
    await change(ctx, props, "Noting the group", noting(groupNote(props.name), { mark: ctx.markFor(subject), before }));
  },
  sets: ["gid"],
  handlers: {
    gid: {
      keys: ["gid"],
      async run(ctx, { props, props: { name, gid } }) {
        await change(ctx, props, `Changing the group ${name}`, renumbering(name, gid!));
        return { outputs: { gid } };
      },
    },
  },
  async delete(ctx, { props, props: { name } }): Promise<void> {
    if (ctx.parentIsGoing) return;
    const { gid, note, hasLogin } = await groupOf(ctx, props);
    if (!note) return;
    const script = [noting(groupNote(name), { ...note, isLeaving: true })];
    if (gid !== undefined && note.before) script.push(renumbering(name, note.before.gid));
    else if (hasLogin) ctx.log(`The group ${name} stays, because the user as whom Davit logs in is in it.`);
    else script.push(`[ -z "$(getent group ${line(name)})" ] || ${line("groupdel", name)}`);
    await change(ctx, props, `Deleting the group ${name}`, [...script, forgetting([groupNote(name)])].join("\n"));
  },
});

function renumbering(name: string, gid: number): string {
  return line("groupmod", "--gid", gid, name);
}
