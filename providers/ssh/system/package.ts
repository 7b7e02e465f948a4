import { canonical, defineResource, type Live, set, setting, shared, slot, type Subject, z } from "davit/provider";
import { limit } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { readEach } from "../remote/probe.ts";
import { packagesOf } from "./packages.ts";
import { onSystem } from "./props.ts";
import { hold } from "./transaction.ts";

// apt takes a "-" at the end of a name for the order to remove it.
const name = z.string().regex(
  /^[A-Za-z0-9]([\w+.-]*[\w+])?$/,
  'Takes the name of one package, such as "nginx". A version goes in `versions`',
);

const version = z.string().regex(/^\w[\w+.:~^-]*(?<!-)$/, 'Takes a whole version, such as "1.22.1-9"');

const props = z.strictObject({
  ...onSystem,
  names: set(name).min(1, "Takes at least one package"),
  versions: z.record(name, version).default({})
    .describe("By name, as the package manager prints them. Any version will do for the others."),
  purge: setting(z.boolean().default(false)).describe(
    "With apt, removing a package deletes its configuration too, and whatever data the package counts as its own.",
  ),
  lockTimeout: setting(limit.default(10 * 60_000)).describe("How long to wait while another process installs."),
}).refine(({ names, versions }) => Object.keys(versions).every((each) => names.includes(each)), {
  path: ["versions"],
  error: "Takes only packages that are in `names`",
});

type Props = z.output<typeof props>;

export const systemPackage = defineResource({
  type: "ssh.package",
  description: "Packages from apt or dnf. Those that Davit installed are removed when no resource names them any more.",
  provider,
  props,
  lag: 0,
  claims: ({ host, versions }) =>
    Object.entries(versions).flatMap(([name, version]) =>
      typeof version === "string" && shared(version, slot(`package ${name}, in different versions`, host))
    ),
  // The machine's notes count a package's holders. This footprint only makes a delete wait for new resources.
  footprint: { isNear: () => false, of: () => ({}) },
  provides: ({ host }) => [slot("packages", host)],
  read: (ctx, subjects) => readEach(subjects, (subject) => read(ctx, subject)),
  async find(ctx, { props, token }): Promise<string[]> {
    return (await packagesOf(ctx, props)).holders.map(({ id }) => id).filter((id) => id === token);
  },
  async create(ctx, { props, token }) {
    await holdFor(ctx, token, props);
    return { id: token, outputs: {} };
  },
  sets: ["names", "versions"],
  handlers: { packages: { keys: ["names", "versions"], run: (ctx, { id, props }) => holdFor(ctx, id, props) } },
  async delete(ctx, { id, props }): Promise<void> {
    if (!ctx.parentIsGoing) await holdFor(ctx, id, { ...props, names: [] });
  },
});

async function read(ctx: SshContext, { id, props }: Subject<Props, unknown>): Promise<Live<Props, never> | undefined> {
  const key = `packages ${canonical([props.route, props.sudo])}`;
  const { holders, usable, versions } = await ctx.shared(key, () => packagesOf(ctx, props));
  const holder = holders.find((each) => each.id === id);
  if (!holder) return undefined;
  const pinned = Object.keys(props.versions).filter((name) => usable.has(name));
  return {
    props: {
      // Names that an interrupted update left in the note are reported too, so that they are released.
      names: holder.names.filter((name) => usable.has(name) || !props.names.includes(name)),
      versions: Object.fromEntries(pinned.map((name) => [name, versions.get(name)!])),
    },
  };
}

function holdFor(ctx: SshContext, id: string, props: Props): Promise<void> {
  const { names, versions, purge, lockTimeout } = props;
  return hold({ ctx, id, system: props, names, versions, purge, lockTimeout });
}
