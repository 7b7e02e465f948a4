/** The part that puts a release on one host, ahead of its switch. It owns the release's folder there. */
import {
  access,
  DavitError,
  defineResource,
  type Live,
  localPath,
  type Manifest,
  scanFolder,
  slot,
  type StepContext,
  use,
  z,
} from "davit/provider";
import { downloadFolder } from "../folder/download.ts";
import { mergeInto, uploadFolder } from "../folder/upload.ts";
import { onHost, placementNeeds } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { onMachine, resolvePaths } from "../remote/footprint.ts";
import { locationOf, readInPlace, type Whereabouts, whereabouts } from "../remote/moved.ts";
import { readEach } from "../remote/probe.ts";
import { runScript } from "../remote/run.ts";
import { chown, pathWord } from "../remote/shell.ts";
import type { Pool } from "../transport/mod.ts";
import { accountOf, checkRoom, claiming, hasRelease, removeFolder, targetOf } from "./layout.ts";
import { hidden, written } from "./props.ts";
import { linkedIn, linkShared, withoutShared } from "./shared.ts";
import { describeSource, nameOf } from "./source.ts";

const props = z.strictObject({
  ...onHost,
  path: written.path,
  release: z.string().optional(),
  owner: written.owner,
  group: written.group,
  shared: written.shared,
  sudo: access(written.sudo),
  source: hidden(use("ssh.releaseSource", { blocks: false })),
});

type Props = z.output<typeof props>;
type Step = StepContext<Props, Whereabouts, Pool>;

export const releaseUpload = defineResource({
  type: "ssh.releaseUpload",
  provider,
  props,
  outputs: z.object(whereabouts),
  lag: 0,
  // A renamed release or host takes the folder over as it is.
  claims: ({ host, path }) => [{ ...slot("release folder", host, path), seized: true }],
  needs: placementNeeds,
  footprint: onMachine<Props, Whereabouts>((subject) => ({ paths: { folder: `${locationOf(subject)}/releases/` } })),
  read: (ctx, uploads) =>
    readEach(uploads, (subject) =>
      readInPlace(ctx, subject, {
        ending: "/",
        read: (path) => read(ctx, { ...subject.props, path }),
        isIntact: (live) => live.props.release === subject.props.release,
      })),
  async create(ctx, { props }) {
    const [realPath] = await resolvePaths(ctx, props, [`${props.path}/`]);
    return { id: `${props.host}:${realPath}/releases`, outputs: { realPath } };
  },
  confines: { rollback: ["release"] },
  handlers: {
    files: {
      keys: ["release", "owner", "group", "shared"],
      async run(ctx, { props, before }): Promise<void> {
        const release = props.release!;
        const [present] = await Promise.all([hasRelease(ctx, props, release), checkRoom(ctx, props)]);
        // A new part, as under --replace, cannot know that an existing release folder is complete.
        if (!present || before.release === undefined) await supply(ctx, props, release, present);
        await linkShared(ctx, props, (await describeSource(ctx, props.source)).unmarked);
        const script = present && chown(props, folderOf(props, release), "-hR");
        if (script) await runScript(ctx, props, { name: "Changing the owner", kind: "idempotent", script });
      },
    },
  },
  offers: {
    /** Copies a release to a local folder, and answers whether the host has it. */
    async fetch(ctx, subject, input): Promise<boolean> {
      const props = { ...subject.props, path: locationOf(subject) };
      const { release, into } = input as { release: string; into: string };
      if (!await hasRelease(ctx, props, release)) return false;
      await downloadFolder(ctx, props, `${props.path}/${targetOf(release)}`, into);
      return true;
    },
  },
  async delete(ctx, subject): Promise<void> {
    if (ctx.parentIsGoing) return;
    const props = { ...subject.props, path: locationOf(subject) };
    // The source's record may have been forgotten.
    const { unmarked } = await describeSource(ctx, props.source).catch(() => ({ unmarked: [] }));
    await removeFolder(ctx, props, unmarked);
  },
});

async function read(ctx: SshContext, props: Props): Promise<Live<Props, Whereabouts>> {
  const { release } = props;
  if (!release) return { props: { release } };
  const [isThere, owner, group, shared] = await Promise.all([
    hasRelease(ctx, props, release),
    accountOf(ctx, props, release, "user", props.owner),
    accountOf(ctx, props, release, "group", props.group),
    linkedIn(ctx, props, release),
  ]);
  return { props: isThere ? { release, owner, group, shared } : { release: undefined } };
}

/**
 * After a rollback the release is no longer in the local folder, so it is copied from another host. A repair accepts
 * only a copy whose content still matches its name.
 */
async function supply(ctx: Step, props: Props, release: string, repair: boolean): Promise<void> {
  const { source, files, holders, unmarked } = await describeSource(ctx, props.source);
  const send = (source: string, files: Manifest): Promise<void> => {
    const { owner, group, path } = props;
    const upload = { source, files, owner, group, path: `${path}/releases` };
    const folder = folderOf(props, release);
    // The application may be running in the folder, so that stays, and each file is replaced in one step.
    const place = repair
      ? mergeInto({ ...upload, path: `${path}/${targetOf(release)}` })
      : `[ -d ${folder} ] || mv "$files" ${folder}`;
    return uploadFolder(ctx, props, upload, `${claiming(props, release, unmarked)}\n${place}`);
  };
  if (nameOf(files) === release) return await send(localPath(ctx, source), files);

  let cause: unknown;
  for (const holder of holders) {
    const into = await Deno.makeTempDir({ prefix: "davit-release-" });
    try {
      const fetched = await ctx.ask(holder, "fetch", { release, into }).catch((error) => void (cause = error));
      const copy = fetched ? withoutShared(await scanFolder(into), props.shared) : undefined;
      if (copy && (!repair || nameOf(copy) === release)) return await send(into, copy);
    } finally {
      await Deno.remove(into, { recursive: true });
    }
    ctx.signal.throwIfAborted();
  }
  const lack = repair ? "of which no host has an unchanged copy" : "which this host lacks and no other could supply";
  throw new DavitError(
    `The rollback holds ${release}, ${lack}. Put the source back as it was for that release, and apply.`,
    { cause },
  );
}

function folderOf({ path }: Props, release: string): string {
  return pathWord(`${path}/${targetOf(release)}`);
}
