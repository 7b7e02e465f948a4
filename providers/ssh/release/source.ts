/** The part that decides, once for the whole fleet, which release is to run. */
import {
  canonical,
  DavitError,
  defineResource,
  derived,
  echo,
  equal,
  hasFiles,
  localPath,
  type Manifest,
  type ResolveContext,
  setting,
  sha256Of,
  sorted,
  type StepContext,
  z,
} from "davit/provider";
import { guardingFolders, withOpenFolders } from "../folder/modes.ts";
import { scanSource } from "../folder/source.ts";
import { provider, type SshContext } from "../provider.ts";
import type { Pool } from "../transport/mod.ts";
import { hidden, written } from "./props.ts";
import { checkUnshared, withoutShared } from "./shared.ts";

const props = z.strictObject({
  source: setting(written.source),
  exclude: setting(written.exclude),
  include: setting(written.include),
  keep: setting(written.keep),
  shared: setting(written.shared),
  files: hidden(z.custom<Manifest>()),
  /** The name of the local folder's content. */
  digest: derived(z.string()),
  /** The release to run, then those to keep, newest first. Under a rollback, the first is not `digest`. */
  releases: derived(z.array(z.string())),
  /** The ids of the uploads that have all of the complete releases. */
  holders: hidden(z.array(z.string())),
  /** Releases from 0.1.0, which did not note on the hosts which ones it had made. */
  unmarked: hidden(z.array(z.string()).optional()),
});

const outputs = z.object({ digest: echo(z.string()), releases: echo(z.array(z.string())) });

type Props = z.output<typeof props>;
type SourceContext = ResolveContext<Props, z.output<typeof outputs>>;

/** What the other parts may ask for. It is too large to be copied into a record for each host. */
export type Source = Pick<Props, "source" | "files" | "releases" | "holders"> & { unmarked: string[] };

export const releaseSource = defineResource({
  type: "ssh.releaseSource",
  provider,
  props,
  outputs,
  lag: 0,
  resolve: {
    files: { from: ["source", "exclude", "include", "shared"], run: filesOf },
    digest: { from: ["files"], run: (_ctx, { files }) => nameOf(files) },
    releases: {
      from: ["files", "digest", "keep"],
      run: (_ctx, props, occasion) => releasesOf(props, occasion).slice(0, props.keep),
    },
    holders: { from: [], run: (_ctx, _props, { whole }) => whole?.props.uploads as string[] ?? [] },
    unmarked: {
      from: [],
      run: (_ctx, _props, { current, whole }) =>
        current ? current.props.unmarked ?? sorted([...current.props.releases, ...completeOf(whole)]) : [],
    },
  },
  // A rollback stays in force until the released build changes, whatever is in the local folder when it is requested.
  confines: { rollback: ["releases", "holders", "unmarked"] },
  create: (_ctx, { token, props: { digest, releases } }) => ({ id: token, outputs: { digest, releases } }),
  sets: ["digest", "releases"],
  handlers: {
    releases: {
      keys: ["digest", "releases"],
      run: (_ctx, { props: { digest, releases } }) => ({ outputs: { digest, releases } }),
    },
  },
  summarize: ({ props: { digest, releases: [first] } }) => first === digest ? "" : `holds ${first} until it changes`,
  offers: {
    describe(_ctx, { props: { source, files, releases, holders, unmarked = releases } }): Source {
      return { source, files, releases, holders, unmarked };
    },
  },
});

export async function describeSource<P, O>(ctx: StepContext<P, O, Pool>, id: string): Promise<Source> {
  return await ctx.ask(id, "describe", null) as Source;
}

/** The name of the release that has this content. */
export function nameOf(files: Manifest): string {
  return sha256Of(canonical(files)).slice(0, 12);
}

async function filesOf(ctx: SshContext, props: Props, { current }: SourceContext): Promise<Manifest> {
  const { source, shared } = props;
  const all = await scanSource(ctx, props, current?.props.files);
  checkUnshared(all, shared);
  const files = withoutShared(all, shared);
  if (!hasFiles(files)) {
    throw new DavitError(`${localPath(ctx, source)} has nothing to release. Build it first, or check \`exclude\`.`);
  }
  // A release that went out with open folders keeps its name while they expose no file.
  const open = withOpenFolders(files);
  const isOut = current && [current.props.digest, ...current.props.releases].includes(nameOf(open));
  return isOut && guardingFolders(files).size === 0 ? open : files;
}

/** The release resource is recorded after its last host, so a release that failed part way is not listed. */
function completeOf(whole: SourceContext["whole"]): string[] {
  return whole?.props.releases as string[] | undefined ?? [];
}

/** 0.1.0 sent `.davit`, and opened every folder. To stop doing so must not bring back a build that was rolled back. */
function isSameBuild(before: Manifest, now: Manifest): boolean {
  const sent = Object.fromEntries(Object.entries(before).filter(([path]) => !path.split("/").includes(".davit")));
  return equal(sent, now) || equal(sent, withOpenFolders(now));
}

function releasesOf({ digest, files }: Props, { current, whole, request }: SourceContext): string[] {
  const complete = completeOf(whole);
  const chosen = current?.props.releases ?? [];
  const held = current && chosen[0] !== current.props.digest && isSameBuild(current.props.files, files);
  if (request !== "rollback") return held ? chosen : [digest, ...complete.filter((each) => each !== digest)];

  const unfinished = chosen[0] !== complete[0];
  const earlier = !unfinished ? complete.slice(1) : held ? chosen : complete;
  if (earlier.length > 0) return earlier;
  throw new DavitError("There is no earlier release to go back to. Put the source back as it was, and apply.");
}
