import { posix } from "node:path";
import { chosen, defineResource, echo, type Live, setting, slot, z } from "davit/provider";
import { hasOriginal, idOf, locate } from "./placed.ts";
import { kindOfPath, permissions, placement, placementNeeds } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { onMachine, resolvePaths } from "./remote/footprint.ts";
import { askAbout, exist, spelledLike } from "./remote/inspect.ts";
import { locationOf, readInPlace, whereabouts } from "./remote/moved.ts";
import { asideOf } from "./remote/original.ts";
import { readEach } from "./remote/probe.ts";
import { runScript } from "./remote/run.ts";
import { chown, pathWord } from "./remote/shell.ts";

const props = z.strictObject({
  ...placement,
  path: placement.path.refine(
    (path) => !/^[/.]$|(^|\/)\.\.$/.test(path),
    "Takes a path that ends in the folder's own name",
  ),
  mode: chosen(permissions).optional().describe("Default: that of the folder that is there, or 0o755."),
  overwrite: setting(z.boolean().default(false)).describe(
    "Use a folder that Davit did not make. It gets its mode and owner back when the resource is deleted.",
  ),
});

const outputs = z.object({
  path: echo(z.string()),
  ...whereabouts,
  hasOriginal,
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const ATTRIBUTES = ["mode", "owner", "group"] as const;

/** A link does not count: anyone who can write beside the folder could redirect the chown to another folder. */
const IS_FOLDER = '[ -d "$path" ] && [ ! -L "$path" ]';

/** Prints the mode of `$path`, its owner's name and number, and its group's. */
const STAT = `stat -c '%a/%U/%u/%G/%g' "$path" 2>/dev/null || stat -f '%Mp%Lp/%Su/%u/%Sg/%g' "$path"`;

export const folder = defineResource({
  type: "ssh.folder",
  description: "A folder on a host, with its owner and mode. It is removed only if it is empty.",
  provider,
  props,
  outputs,
  lag: 0,
  // A separate claim from the path itself, which an ssh.directory or an ssh.release may fill.
  claims: (props) => [{ ...slot("folder", props.host, props.path), seized: true }, kindOfPath(props, "folder")],
  footprint: onMachine<Props, Outputs>((subject) => ({ paths: { folder: `${locationOf(subject)}/.davit-folder` } })),
  provides: ({ host, path }) => [slot("folder", host, path)],
  needs: placementNeeds,
  read: (ctx, folders) =>
    readEach(
      folders,
      (subject) =>
        readInPlace(ctx, subject, {
          ending: "",
          read: (path) => read(ctx, subject.props, path),
          isIntact: () => false,
        }),
    ),
  async find(ctx, { props, props: { path } }): Promise<string[]> {
    const [isOurs] = await exist(ctx, props, [props.overwrite ? asideOf(path) : path]);
    return isOurs ? [idOf(props)] : [];
  },
  locate,
  async create(ctx, { props, props: { path } }) {
    const [live, [realPath]] = await Promise.all([read(ctx, props, path), resolvePaths(ctx, props, [path])]);
    const keeps = props.overwrite && !ctx.takesOver;
    await make(ctx, props, keeps ? savingFolder(path) : "");
    return { id: idOf(props), outputs: { path, realPath, hasOriginal: keeps || live?.outputs?.hasOriginal } };
  },
  async mark(ctx, { props, isAdopted }): Promise<void> {
    if (isAdopted) await run(ctx, props, "Noting", savingFolder(props.path));
  },
  sets: ATTRIBUTES,
  handlers: { attributes: { keys: ATTRIBUTES, run: (ctx, { props }) => make(ctx, props, "") } },
  async delete(ctx, subject): Promise<void> {
    if (ctx.parentIsGoing) return;
    const { props, outputs, isAdopted } = subject;
    const path = locationOf(subject);
    const removal = `if ${IS_FOLDER}; then
  if [ -z "$(ls -A "$path" 2>&1)" ]; then rmdir "$path"; else echo kept; fi
fi`;
    const script = outputs.hasOriginal || isAdopted ? restoringFolder(path, removal) : removal;
    if (await run(ctx, { ...props, path }, "Deleting", script)) ctx.log(`${path} stays, because it is not empty.`);
  },
});

async function read(ctx: SshContext, props: Props, path: string): Promise<Live<Props, Outputs> | undefined> {
  const [[isNoted], [stat]] = await Promise.all([
    exist(ctx, props, [asideOf(path)]),
    askAbout(ctx, props, [path], `path=$1\nif ${IS_FOLDER}; then ${STAT}; fi`),
  ]);
  if (!stat) return undefined;
  const [mode, user, uid, group, gid] = stat.trim().split("/");
  return {
    props: {
      mode: parseInt(mode, 8),
      owner: spelledLike({ name: user, number: uid }, props.owner),
      group: spelledLike({ name: group, number: gid }, props.group),
    },
    outputs: { path: props.path, ...isNoted && { hasOriginal: true } },
  };
}

async function make(ctx: SshContext, props: Props, first: string): Promise<void> {
  const script = [
    "umask 022",
    `mkdir -p ${pathWord(posix.dirname(props.path))}`,
    `if [ -L "$path" ] || { [ -e "$path" ] && [ ! -d "$path" ]; }; then
  echo "$path is a file or a link. Move it away, or give the path of the folder itself." >&2; exit 1
fi`,
    first,
    `[ -d "$path" ] || mkdir -m ${props.mode === undefined ? "755" : "700"} "$path"`,
    chown(props, '"$path"'),
    props.mode === undefined ? "" : settingMode(props.mode.toString(8)),
  ];
  await run(ctx, props, "Making", script.join("\n"));
}

/** With fewer than five digits, GNU's chmod leaves a folder's setgid bit on. */
function settingMode(octal: string): string {
  return `chmod "000${octal}" "$path"`;
}

/**
 * Script text that saves the folder's mode and owner, or an empty note if there is no folder. An earlier note is kept.
 */
function savingFolder(path: string): string {
  return `aside=${pathWord(asideOf(path))}
if [ ! -e "$aside" ]; then
  if [ -d "$path" ]; then ${STAT}; fi >"$aside.new"
  mv "$aside.new" "$aside"
fi`;
}

/** Script text that restores the folder. If there is no note, an earlier attempt has done that already. */
function restoringFolder(path: string, removal: string): string {
  return `aside=${pathWord(asideOf(path))}
[ -e "$aside" ] || exit 0
if [ ! -s "$aside" ]; then
${removal}
elif ${IS_FOLDER}; then
  IFS=/ read -r mode _ uid _ gid <"$aside"
  chown "$uid:$gid" "$path"
  ${settingMode("$mode")}
fi
rm -f "$aside"`;
}

function run(ctx: SshContext, props: Props, doing: string, body: string): Promise<string> {
  const script = `set -e\npath=${pathWord(props.path)}\n${body}`;
  return runScript(ctx, props, { name: `${doing} ${props.path}`, kind: "idempotent", script });
}
