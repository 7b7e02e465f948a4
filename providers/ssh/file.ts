import {
  chosen,
  chunksOf,
  DavitError,
  defineResource,
  derived,
  echo,
  hasUnknown,
  identifying,
  type Intent,
  isUnknown,
  type Live,
  localPath,
  setting,
  sha256Of,
  sha256OfFile,
  slot,
  type Update,
  z,
} from "davit/provider";
import { hasOriginal, idOf, locate } from "./placed.ts";
import { kindOfPath, permissions, placement, placementNeeds, remoteFilePath, script } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { onMachine, resolvePaths } from "./remote/footprint.ts";
import { inspect, type Remote, spelledLike } from "./remote/inspect.ts";
import { locationOf, readInPlace, whereabouts } from "./remote/moved.ts";
import { asideOf, closed, inherited, keepOriginals, originalOf, restoring } from "./remote/original.ts";
import { readEach } from "./remote/probe.ts";
import { runScript } from "./remote/run.ts";
import { pathWord } from "./remote/shell.ts";
import { isPublic, publicSource, textSides } from "./remote/text_diff.ts";
import { type FileToWrite, writeFile } from "./remote/write.ts";

const props = z.strictObject({
  ...placement,
  path: identifying(remoteFilePath).describe(placement.path.description!),
  content: z.string().optional(),
  source: z.string().min(1).optional().describe("A local file, relative to the deployment file. It may be binary."),
  mode: chosen(permissions).optional()
    .describe("Default: that of the file that is there, or 0o644. A secret or a private source stays private."),
  validate: setting(script.refine((run) => String(run).includes("%s"), "Takes a command with %s for the new file"))
    .optional().describe(
      'Such as "nginx -t -c %s". It runs on the new file, which takes its place only if that succeeds.',
    ),
  sha256: derived(z.string()),
}).refine(({ content, source }) => (content === undefined) !== (source === undefined), {
  path: ["content"],
  error: "Takes either `content` or `source`",
});

const outputs = z.object({
  path: echo(z.string()),
  sha256: echo(z.string()).describe("Of the content, in hex."),
  ...whereabouts,
  hasOriginal,
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const WRITTEN = ["content", "source", "sha256", "mode", "owner", "group"] as const;

export const file = defineResource({
  type: "ssh.file",
  description: "A file on a host. It is written atomically, and compared by its checksum.",
  provider,
  props,
  outputs,
  lag: 0,
  claims: (props) => [slot("path", props.host, props.path), kindOfPath(props, "file")],
  needs: placementNeeds,
  footprint: onMachine<Props, Outputs>((subject) => ({ paths: { file: locationOf(subject) } })),
  normalize: {
    mode: (mode, { props, isSecret, adopts }) =>
      mode ?? (isSecret("content") && !props.overwrite && !adopts ? 0o600 : undefined),
  },
  async predict(ctx, { props, isSecret }, mayAdopt) {
    const { route, path, overwrite, source } = props;
    const mayExist = overwrite !== false || mayAdopt;
    if (isUnknown(source) || (mayExist && hasUnknown([route, path, props.sudo]))) return { mode: undefined };
    const [existing] = mayExist ? await inspect(ctx, props, [path]) : [];
    return { mode: (await attributesOf(ctx, { props, isSecret }, existing)).mode };
  },
  async contents(ctx, { props, before, changed }) {
    // An edit of `content` is shown as any prop's is.
    const isShown = changed("content") && before.content !== undefined && !props.source;
    const isKnown = !hasUnknown([props.route, props.source, props.content, props.mode]);
    if (!changed("sha256") || isShown || !isKnown || !before.sha256 || ![before.mode, props.mode].every(isPublic)) {
      return;
    }
    const wanted = props.source
      ? await publicSource(localPath(ctx, props.source))
      : new TextEncoder().encode(props.content);
    const text = wanted && await textSides(ctx, props, props.path, wanted);
    return text && { "(text)": text };
  },
  resolve: {
    sha256: {
      from: ["content", "source"],
      run: (ctx, { content, source }) => source ? sha256OfFile(localPath(ctx, source)) : sha256Of(content!),
    },
  },
  read: (ctx, files) =>
    readEach(files, (subject) =>
      readInPlace(ctx, subject, {
        ending: "",
        read: (path) => read(ctx, subject.props, path),
        isIntact: (live) => live.props.sha256 === subject.props.sha256,
      })),
  async find(ctx, { props }): Promise<string[]> {
    const [found, aside] = await inspect(ctx, props, [props.path, asideOf(props.path)]);
    // With `overwrite`, matching content proves nothing: it may be an original that was not yet set aside.
    const isOurs = props.overwrite ? aside : found?.kind === "file" && found.sha256 === props.sha256;
    return isOurs ? [idOf(props)] : [];
  },
  locate,
  async create(ctx, intent) {
    const { props } = intent;
    const [[existing, aside], [realPath]] = await Promise.all([
      inspect(ctx, props, [props.path, asideOf(props.path)]),
      resolvePaths(ctx, props, [props.path]),
    ]);
    if (existing) checkKind(props, existing);
    const keepOriginal = (existing !== undefined || props.overwrite) && !ctx.takesOver;
    const outputs = await write(ctx, intent, { ...await attributesOf(ctx, intent, existing), keepOriginal });
    return { id: idOf(props), outputs: { ...outputs, realPath, hasOriginal: keepOriginal || aside !== undefined } };
  },
  mark: (ctx, { props, isAdopted }) => keepOriginals(ctx, props, isAdopted ? [props.path] : []),
  sets: WRITTEN,
  handlers: {
    content: {
      keys: WRITTEN,
      affects: ["sha256"],
      async run(ctx, update) {
        // Props that the code leaves out have the values that were read, unless the file is missing.
        const { owner, group } = update.props;
        return { outputs: await write(ctx, update, { mode: await modeAfter(ctx, update), owner, group }) };
      },
    },
  },
  async delete(ctx, subject): Promise<void> {
    if (ctx.parentIsGoing) return;
    const { props, outputs, isAdopted } = subject;
    const path = locationOf(subject);
    // If an earlier attempt has restored the original, the file there now is not ours.
    const script = outputs.hasOriginal || isAdopted ? restoring([path]) : `rm -f ${pathWord(path)}`;
    await runScript(ctx, props, { name: `Deleting ${path}`, kind: "idempotent", script: `set -e\n${script}` });
  },
});

async function read(ctx: SshContext, props: Props, path: string): Promise<Live<Props, Outputs> | undefined> {
  const [found, aside] = await inspect(ctx, props, [path, asideOf(path)]);
  // While an original is still set aside, the resource exists, so that its delete restores it.
  if (!found && !aside) return undefined;
  if (found) checkKind(props, found);
  const outputs = { path: props.path, ...aside && { hasOriginal: true } };
  // A link in its place is replaced, never written through.
  if (found?.kind !== "file") return { props: { sha256: undefined }, outputs };
  const { sha256, mode } = found;
  const owner = spelledLike(found.owner, props.owner);
  const group = spelledLike(found.group, props.group);
  return { props: { sha256, mode, owner, group }, outputs: { ...outputs, sha256 } };
}

function checkKind({ path }: Props, { kind }: Remote): void {
  if (kind === "file" || kind === "link") return;
  throw new DavitError(`${path} is not a regular file. Move it away, or choose another path.`);
}

type Content = Pick<Intent<Props>, "props" | "isSecret">;
type Attributes = Pick<FileToWrite, "mode" | "owner" | "group" | "keepOriginal">;

/** What the code gives, or else what the existing file has. */
async function attributesOf(ctx: SshContext, content: Content, existing: Remote | undefined): Promise<Attributes> {
  const mode = await sourceMode(ctx, content);
  const defaults: Attributes = existing?.kind === "file" ? inherited(existing, mode) : { mode };
  const { props } = content;
  return {
    mode: props.mode ?? defaults.mode,
    owner: props.owner ?? defaults.owner,
    group: props.group ?? defaults.group,
  };
}

/**
 * An inherited mode is tightened if it would let everyone read a secret, or a private source that is new to the file. An
 * edit of the same source leaves the mode alone, since its local mode may only be that of another checkout.
 */
async function modeAfter(ctx: SshContext, update: Update<Props, Outputs>): Promise<number> {
  const { props: { mode }, isSecret, wants, changed } = update;
  if (mode === undefined) return await sourceMode(ctx, update);
  if (wants("mode")) return mode;
  const mayExpose = isSecret("content") || changed("source") || await holdsOriginal(ctx, update);
  return mayExpose ? closed(mode, await sourceMode(ctx, update)) : mode;
}

/** Whether an adopted file has yet to get its source. No prop shows that as a change. */
async function holdsOriginal(ctx: SshContext, { props, before, isAdopted }: Update<Props, Outputs>): Promise<boolean> {
  if (!isAdopted || !props.source) return false;
  const [original] = await inspect(ctx, props, [originalOf(props.path)]);
  return original?.kind === "file" && original.sha256 === before.sha256;
}

/** 0o644, without the read access that the source file lacks, or that secret content must not have. */
async function sourceMode(ctx: SshContext, { props: { source }, isSecret }: Content): Promise<number> {
  if (!source) return isSecret("content") ? 0o600 : 0o644;
  const { mode } = await Deno.stat(localPath(ctx, source));
  return 0o600 | (mode ?? 0o644) & 0o044;
}

async function write(ctx: SshContext, { props, isSecret }: Content, attributes: Attributes): Promise<Outputs> {
  const { path, source, sha256, validate } = props;
  const content = source ? () => chunksOf(localPath(ctx, source)) : () => [new TextEncoder().encode(props.content)];
  // A validator's errors tend to quote the file.
  const quiet = validate !== undefined && (isSecret("content") || isSecret("validate"));
  await writeFile(ctx, props, { path, content, sha256, validate, quiet, ...attributes });
  return { path, sha256 };
}
