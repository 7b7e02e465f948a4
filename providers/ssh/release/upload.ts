/** The part that puts a release on one host, ahead of its switch. It owns the release's folder there. */
import { access, DavitError, defineResource, slot, type StepContext, use, z } from "davit/provider";
import { downloadFolder } from "../folder/download.ts";
import { type Manifest, scanFolder } from "../folder/scan.ts";
import { uploadFolder } from "../folder/upload.ts";
import { onHost } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { localPath } from "../remote/connect.ts";
import { onMachine } from "../remote/footprint.ts";
import { readEach } from "../remote/probe.ts";
import { runScript } from "../remote/run.ts";
import { chown, pathWord } from "../remote/shell.ts";
import type { Pool } from "../transport/mod.ts";
import { checkRoom, hasRelease, removeFolder, targetOf } from "./layout.ts";
import { hidden, written } from "./props.ts";
import { describeSource, nameOf } from "./source.ts";

const props = z.strictObject({
  ...onHost,
  path: written.path,
  release: z.string().optional(),
  owner: written.owner,
  group: written.group,
  sudo: access(written.sudo),
  source: hidden(use("ssh.releaseSource", { blocks: false })),
});

type Props = z.output<typeof props>;
type Step = StepContext<Props, Record<string, never>, Pool>;

export const releaseUpload = defineResource({
  type: "ssh.releaseUpload",
  provider,
  props,
  lag: 0,
  // A release or a host that is renamed takes the folder over as it is.
  claims: ({ host, path }) => [{ ...slot("release folder", host, path), seized: true }],
  footprint: onMachine<Props, unknown>(({ props: { path } }) => ({ paths: { folder: `${path}/releases/` } })),
  read: (ctx, uploads) =>
    readEach(uploads, async ({ props, props: { release } }) => ({
      props: { release: release && await hasRelease(ctx, props, release) ? release : undefined },
    })),
  create: (_ctx, { props: { host, path } }) => ({ id: `${host}:${path}/releases`, outputs: {} }),
  handlers: {
    files: {
      keys: ["release", "owner", "group"],
      async run(ctx, { props }): Promise<void> {
        const release = props.release!;
        const [present] = await Promise.all([hasRelease(ctx, props, release), checkRoom(ctx, props)]);
        if (!present) return await supply(ctx, props, release);
        const script = chown(props, folderOf(props, release), "-hR");
        if (script) await runScript(ctx, props, { name: "Changing the owner", kind: "idempotent", script });
      },
    },
  },
  offers: {
    /** Copies a release to a local folder, and answers whether the host has it. */
    async fetch(ctx, { props }, input): Promise<boolean> {
      const { release, into } = input as { release: string; into: string };
      if (!await hasRelease(ctx, props, release)) return false;
      await downloadFolder(ctx, props, `${props.path}/${targetOf(release)}`, into);
      return true;
    },
  },
  async delete(ctx, { props }): Promise<void> {
    if (!ctx.parentIsGoing) await removeFolder(ctx, props);
  },
});

/** Under a rollback the release is no longer in the local folder, so a host that lacks it gets another host's. */
async function supply(ctx: Step, props: Props, release: string): Promise<void> {
  const { source, files, holders } = await describeSource(ctx, props.source);
  if (nameOf(files) === release) return await send(ctx, props, release, localPath(ctx, source), files);

  let cause: unknown;
  for (const holder of holders) {
    const into = await Deno.makeTempDir({ prefix: "davit-release-" });
    try {
      const fetched = await ctx.ask(holder, "fetch", { release, into }).catch((error) => void (cause = error));
      if (fetched) return await send(ctx, props, release, into, await scanFolder(into));
    } finally {
      await Deno.remove(into, { recursive: true });
    }
    ctx.signal.throwIfAborted();
  }
  throw new DavitError(
    `The rollback holds ${release}, which this host lacks and no other could supply. ` +
      "Put the source back as it was for that release, and apply.",
    { cause },
  );
}

function send(ctx: SshContext, props: Props, release: string, source: string, files: Manifest): Promise<void> {
  const { owner, group } = props;
  const folder = folderOf(props, release);
  const upload = { source, files, owner, group, path: `${props.path}/releases` };
  return uploadFolder(ctx, props, upload, `[ -d ${folder} ] || mv "$files" ${folder}`);
}

function folderOf({ path }: Props, release: string): string {
  return pathWord(`${path}/${targetOf(release)}`);
}
