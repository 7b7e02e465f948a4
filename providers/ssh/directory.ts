import {
  DavitError,
  defineResource,
  derived,
  echo,
  equal,
  FOLDER,
  formatEntry,
  hasFiles,
  isFolder,
  type Live,
  localPath,
  type Manifest,
  parseEntry,
  setting,
  slot,
  type StepContext,
  type Subject,
  z,
} from "davit/provider";
import { guardingFolders, withinKept, withOpenFolders } from "./folder/modes.ts";
import { include, scanSource } from "./folder/source.ts";
import { isBehindLink, present, removeAll, synchronize, withOriginals } from "./folder/sync.ts";
import { placement, placementNeeds } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { onMachine, resolvePaths } from "./remote/footprint.ts";
import { inspect, type Remote, servesAsFolder, spelledLike } from "./remote/inspect.ts";
import { locationOf, readInPlace, whereabouts } from "./remote/moved.ts";
import { keepOriginals } from "./remote/original.ts";
import { readEach } from "./remote/probe.ts";
import { runScript } from "./remote/run.ts";
import { pathWord } from "./remote/shell.ts";
import type { Pool } from "./transport/mod.ts";

const props = z.strictObject({
  ...placement,
  source: setting(z.string().min(1)).describe("A local folder, relative to the deployment file."),
  exclude: setting(z.array(z.string().min(1)).default([])).describe(
    "Globs for what to leave out, besides `.davit` and `.git`. `*` matches anything, and a glob with no `/` matches a name at any depth.",
  ),
  include: setting(include),
  files: derived(z.custom<Manifest>()),
});

const outputs = z.object({
  path: echo(z.string()),
  kept: z.array(z.string()).describe("The folders that were there already, and that Davit never removes.").meta({
    internal: true,
  }),
  ...whereabouts,
  originals: z.array(z.string()).optional().describe("The files that were there already, and that come back.").meta({
    internal: true,
  }),
  dropped: z.custom<Manifest>().optional().describe("What the last change removed. A release may put it back.").meta({
    internal: true,
  }),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

export const directory = defineResource({
  type: "ssh.directory",
  description:
    "A local folder's content on a host. Only what changed is sent, and only what Davit put there is removed.",
  provider,
  props,
  outputs,
  lag: 0,
  claims: ({ host, path }) => [slot("path", host, path)],
  needs: placementNeeds,
  footprint: onMachine<Props, Outputs>((subject) => ({
    paths: Object.fromEntries(
      namesOf(subject).map((name) => [name, `${locationOf(subject)}/${name === "." ? "" : name}`]),
    ),
  })),
  resolve: {
    files: {
      from: ["source", "exclude", "include"],
      run: (ctx, props, { current }) => filesOf(ctx, props, current?.props.files),
    },
  },
  read: (ctx, directories) =>
    readEach(directories, (subject) =>
      readInPlace(ctx, subject, {
        ending: "/",
        read: (path) => read(ctx, subject, path),
        isIntact: (live) => equal(live.props.files, subject.props.files),
      })),
  async create(ctx, { props }) {
    const { host, path } = props;
    const [kept, [realPath]] = await Promise.all([present(ctx, props, ["."]), resolvePaths(ctx, props, [`${path}/`])]);
    const script = `umask 022 && mkdir -p ${pathWord(path)}`;
    await runScript(ctx, props, { name: `Making ${path}`, kind: "idempotent", script });
    return { id: `${host}:${path}`, outputs: { path, realPath, kept } };
  },
  handlers: {
    files: {
      keys: ["files", "owner", "group"],
      inWindow: true,
      async run(ctx, update) {
        const { props, before: { files: before = {} }, outputs: { kept = [], originals = [] }, changed } = update;
        const dropped = Object.fromEntries(
          Object.entries(before).filter(([name]) => !Object.hasOwn(props.files, name)),
        );
        const [handedOver, claimed] = await Promise.all([
          handedOverTo(ctx, update),
          Object.keys(dropped).length > 0
            ? ctx.overlap("staying", { ...update, props: { ...props, files: dropped } })
            : new Set<string>(),
        ]);
        const everything = changed("owner") || changed("group");
        const standing = { before, kept, originals, handedOver, claimed, everything };
        return { outputs: await synchronize(ctx, { ...props, source: localPath(ctx, props.source) }, standing) };
      },
    },
  },
  // The names that an upload adds are recorded before it starts, so an interrupted one leaves no untracked file.
  window: {
    closing: "tidy",
    async duty(ctx, { props }): Promise<string[]> {
      const names = Object.keys(props.files);
      const taken = new Set(await present(ctx, props, names));
      return names.filter((name) => !taken.has(name));
    },
    async open(ctx, subject, added): Promise<void> {
      const { props } = subject;
      const before = (await ctx.read())?.props.files ?? {};
      const ours = new Set([...added as string[], ...Object.keys(before), ...await handedOverTo(ctx, subject)]);
      const names = Object.keys(props.files).filter((name) => !ours.has(name) && !isFolder(props.files[name]));
      const others = await present(ctx, props, names.filter((name) => !isBehindLink(name, before)));
      if (props.overwrite) return await keepOriginals(ctx, props, others.map((name) => `${props.path}/${name}`));
      const [first, ...more] = others;
      if (!first) return;
      throw new DavitError(
        `${props.path}/${first}${more.length > 0 ? ` (and ${more.length} more)` : ""} exists already, and this ` +
          "resource did not make it. Set `overwrite: true` to take it over, or remove it.",
      );
    },
    async close(ctx, subject, duty): Promise<void> {
      const { props } = subject;
      const added = duty as string[];
      const recorded = (added.length > 0 || props.overwrite) && (await ctx.read())?.props.files || {};
      const isUnrecorded = (name: string): boolean => !Object.hasOwn(recorded, name);
      const unsent = props.overwrite ? Object.keys(props.files ?? {}).filter(isUnrecorded) : [];
      const handedOver = unsent.length > 0 ? await handedOverTo(ctx, subject) : new Set();
      const originals = await withOriginals(ctx, props, unsent.filter((name) => !handedOver.has(name)));
      await removeAll(ctx, props, [...added.filter(isUnrecorded), ...originals], originals);
    },
  },
  async delete(ctx, subject): Promise<void> {
    if (ctx.parentIsGoing) return;
    const { props, outputs: { originals = [] } } = subject;
    const claimed = await ctx.overlap("staying", subject);
    const names = new Set([...namesOf(subject), ...originals]);
    await removeAll(ctx, { ...props, path: locationOf(subject) }, [...names.difference(claimed)], originals);
  },
});

async function filesOf(ctx: SshContext, props: Props, deployed: Manifest = {}): Promise<Manifest> {
  const files = await scanSource(ctx, props, deployed);
  // A build that failed leaves its folder empty, and must not clear the host's.
  if (!hasFiles(files)) {
    throw new DavitError(`${localPath(ctx, props.source)} has no files to send. Build it first, or check \`exclude\`.`);
  }
  // A folder that is deployed open stays so while that exposes no file.
  const guarding = guardingFolders(files);
  return withOpenFolders(files, (name) => deployed[name] === FOLDER && !guarding.has(name));
}

/** All that Davit made, with `.` for the folder itself. */
function namesOf({ props, outputs: { kept = [] } }: Subject<Props, Outputs>): string[] {
  return [...new Set([".", ...Object.keys(props.files ?? {})]).difference(new Set(kept))];
}

/** The names that exist because a resource which this plan deletes made them, under any spelling of the path. */
function handedOverTo(ctx: StepContext<Props, Outputs, Pool>, subject: Subject<Props, Outputs>): Promise<Set<string>> {
  return ctx.overlap("leaving", { ...subject, outputs: {} });
}

/** Looks only at what Davit put there. A link passes for a folder only if it was there before Davit. */
async function read(
  ctx: SshContext,
  subject: Subject<Props, Outputs>,
  path: string,
): Promise<Live<Props, Outputs> | undefined> {
  const { props } = subject;
  const returned = await returnedTo(ctx, subject, path);
  const sent = { ...returned.files, ...props.files };
  const names = Object.keys(sent);
  const [root, ...found] = await inspect(ctx, props, [path, ...names.map((name) => `${path}/${name}`)]);
  if (!root) return undefined;
  if (!servesAsFolder(root)) throw new DavitError(`${path} is not a folder. Move it away, or choose another path.`);

  const { kept = [] } = subject.outputs;
  const originals = new Set([...subject.outputs.originals ?? [], ...returned.originals]);
  const expected = withinKept(sent, new Set(kept));
  const seen: Manifest = Object.fromEntries(names.flatMap((name, index) => {
    const remote = found[index];
    if (!remote) return [];
    const entry = parseEntry(expected[name]);
    // A file that replaced an original keeps the original's mode, which Davit does not manage.
    const unmanaged = remote.kind === "file" && entry.kind === "file" && originals.has(name) &&
      { ...remote, mode: entry.mode };
    const actual = kept.includes(name) && servesAsFolder(remote)
      ? FOLDER
      : entryOf(unmanaged || remote, expected[name]);
    return [[name, actual === expected[name] ? sent[name] : actual]];
  }));
  const files = Object.fromEntries(Object.entries(seen).filter(([name]) => !isBehindLink(name, seen)));
  const account = (key: "owner" | "group"): string | undefined => {
    const all = found.flatMap((remote) => remote?.kind === "file" ? spelledLike(remote[key], props[key]) : []);
    return subject.wants(key) ? all.find((each) => each !== props[key]) ?? props[key] : undefined;
  };
  const outputs = { path: props.path, kept, ...returned.originals.length > 0 && { originals: [...originals].sort() } };
  return { props: { files, owner: account("owner"), group: account("group") }, outputs };
}

/** Files that a change removed and a failed release then restored. They belong to this resource again. */
async function returnedTo(
  ctx: SshContext,
  { props, outputs: { dropped = {} }, isMidUpdate }: Subject<Props, Outputs>,
  path: string,
): Promise<{ files: Manifest; originals: string[] }> {
  const names = isMidUpdate ? Object.keys(dropped) : [];
  if (names.length === 0) return { files: {}, originals: [] };
  const [found, originals] = await Promise.all([
    inspect(ctx, props, names.map((name) => `${path}/${name}`)),
    withOriginals(ctx, { ...props, path }, names),
  ]);
  const intact = names.filter((name, index) => found[index] && entryOf(found[index], dropped[name]) === dropped[name]);
  return { files: Object.fromEntries([...intact, ...originals].map((name) => [name, dropped[name]])), originals };
}

/** A folder's mode counts only where a private one is expected. */
function entryOf(remote: Remote, expected: string): string {
  if (remote.kind === "folder") {
    return expected === FOLDER ? FOLDER : formatEntry({ kind: "folder", mode: remote.mode & 0o777 });
  }
  return remote.kind === "file" || remote.kind === "link" ? formatEntry(remote) : "special file";
}
