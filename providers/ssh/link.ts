import { posix } from "node:path";
import { DavitError, defineResource, echo, identifying, type Live, slot, z } from "davit/provider";
import { hasOriginal, idOf, locate } from "./placed.ts";
import { kindOfPath, placement, placementNeeds, remoteFilePath, shellText } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { onMachine, resolvePaths } from "./remote/footprint.ts";
import { inspect, type Remote } from "./remote/inspect.ts";
import { locationOf, readInPlace, whereabouts } from "./remote/moved.ts";
import { asideOf, displacing, keepOriginals, restoring } from "./remote/original.ts";
import { readEach } from "./remote/probe.ts";
import { runScript } from "./remote/run.ts";
import { pathWord, quote, withDraft } from "./remote/shell.ts";

const { owner: _, group: __, ...place } = placement;

const props = z.strictObject({
  ...place,
  path: identifying(remoteFilePath).describe(placement.path.description!),
  target: shellText.min(1).refine(
    (target) => !/^~(\/|$)/.test(target),
    'A link does not expand "~". Give the full path',
  )
    .describe("What it points at, which need not exist. A relative one starts at the link's folder."),
});

const outputs = z.object({
  path: echo(z.string()),
  ...whereabouts,
  hasOriginal,
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

export const link = defineResource({
  type: "ssh.link",
  description: "A symbolic link on a host. It changes in one step, so it is never missing.",
  provider,
  props,
  outputs,
  lag: 0,
  claims: (props) => [slot("path", props.host, props.path), kindOfPath(props, "file")],
  footprint: onMachine<Props, Outputs>((subject) => ({ paths: { link: locationOf(subject) } })),
  needs: { path: placementNeeds.path },
  read: (ctx, links) =>
    readEach(links, (subject) =>
      readInPlace(ctx, subject, {
        ending: "",
        read: (path) => read(ctx, subject.props, path),
        isIntact: (live) => live.props.target === subject.props.target,
      })),
  async find(ctx, { props }): Promise<string[]> {
    const [found, aside] = await inspect(ctx, props, [props.path, asideOf(props.path)]);
    return (props.overwrite ? aside : targetOf(found) === props.target) ? [idOf(props)] : [];
  },
  locate,
  async create(ctx, { props, props: { path } }) {
    const [[existing, aside], [realPath]] = await Promise.all([
      inspect(ctx, props, [path, asideOf(path)]),
      resolvePaths(ctx, props, [path]),
    ]);
    checkKind(props, existing);
    const keeps = props.overwrite && !ctx.takesOver;
    await point(ctx, props, keeps ? displacing(path) : "");
    return { id: idOf(props), outputs: { path, realPath, hasOriginal: keeps || aside !== undefined } };
  },
  mark: (ctx, { props, isAdopted }) => keepOriginals(ctx, props, isAdopted ? [props.path] : []),
  sets: ["target"],
  handlers: {
    target: {
      keys: ["target"],
      async run(ctx, { props, isAdopted }): Promise<void> {
        const [found] = await inspect(ctx, props, [props.path]);
        if (found?.kind === "file" && !props.overwrite && !isAdopted) {
          throw new DavitError(
            `A file has taken the place of ${props.path}. Move it away, or set \`overwrite: true\`.`,
          );
        }
        await point(ctx, props, found?.kind === "file" ? displacing(props.path) : "");
      },
    },
  },
  async delete(ctx, subject): Promise<void> {
    if (ctx.parentIsGoing) return;
    const { props, outputs, isAdopted } = subject;
    const path = locationOf(subject);
    const word = pathWord(path);
    const script = outputs.hasOriginal || isAdopted ? restoring([path]) : `[ ! -L ${word} ] || rm -f ${word}`;
    await runScript(ctx, props, { name: `Deleting ${path}`, kind: "idempotent", script: `set -e\n${script}` });
  },
});

function targetOf(found: Remote | undefined): string | undefined {
  return found?.kind === "link" ? found.target : undefined;
}

async function read(ctx: SshContext, props: Props, path: string): Promise<Live<Props, Outputs> | undefined> {
  const [found, aside] = await inspect(ctx, props, [path, asideOf(path)]);
  if (!found && !aside) return undefined;
  checkKind(props, found);
  return { props: { target: targetOf(found) }, outputs: { path: props.path, ...aside && { hasOriginal: true } } };
}

function checkKind({ path }: Props, found: Remote | undefined): void {
  if (found?.kind !== "folder" && found?.kind !== "other") return;
  throw new DavitError(`${path} is neither a link nor a regular file. Move it away, or choose another path.`);
}

/** @param first Script text to run just before the link takes its place. */
async function point(ctx: SshContext, props: Props, first: string): Promise<void> {
  const folder = posix.dirname(props.path);
  const staged = `"$draft"/${pathWord(posix.basename(props.path))}`;
  const script = `${withDraft(folder)}
ln -s -- ${quote(props.target)} ${staged}
${first}
mv -f ${staged} ${pathWord(`${folder}/`)}`;
  await runScript(ctx, props, { name: `Linking ${props.path}`, kind: "idempotent", script });
}
