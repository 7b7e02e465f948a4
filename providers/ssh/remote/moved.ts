/** A path may come to resolve elsewhere, as when a link in it changes, or the login and so the home folder. */
import { DavitError, type Live, messageOf, z } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { resolvePaths } from "./footprint.ts";
import { exist } from "./inspect.ts";
import type { Place } from "./run.ts";

/** Spread into the outputs of a type that owns what is at its `path`. */
export const whereabouts = {
  realPath: z.string().optional().describe("The path as the machine resolves it.").meta({ internal: true }),
  isLeftBehind: z.boolean().optional().describe("`path` leads elsewhere now, so it is about to be replaced.").meta({
    internal: true,
  }),
};

export type Whereabouts = z.output<z.ZodObject<typeof whereabouts>>;

interface Placed {
  readonly props: Place & { readonly path: string };
  readonly outputs: Whereabouts;
}

export interface Reader<P, O> {
  /** What to append to a path before it is resolved: `/` if a link at its end is followed. */
  readonly ending: "" | "/";
  read(path: string): Promise<Live<P, O> | undefined>;
  /** Whether this is what Davit wrote. */
  isIntact(live: Live<P, O>): boolean;
}

/** Where the object lies. */
export function locationOf({ props, outputs }: Placed): string {
  return outputs.isLeftBehind ? outputs.realPath! : props.path;
}

/** Reads an object where it was made, even if its path now resolves to something else. */
export async function readInPlace<P, O extends Whereabouts>(
  ctx: SshContext,
  { props, outputs: { realPath: recorded } }: Placed,
  { ending, read, isIntact }: Reader<P, O>,
): Promise<Live<P, O> | undefined> {
  const resolve = async (path: string): Promise<string> => (await resolvePaths(ctx, props, [path + ending]))[0];
  const at = (live: Live<P, O> | undefined, outputs: Whereabouts, broken?: string): Live<P, O> | undefined =>
    live && { ...live, broken, outputs: { ...live.outputs, ...outputs } as Partial<O> };

  const [live, realPath] = await Promise.all([read(props.path), resolve(props.path)]);
  const here = at(live, { realPath, isLeftBehind: undefined });
  if (recorded === undefined || recorded === realPath || (live && isIntact(live))) return here;

  const [[isStillThere], leadsTo] = await Promise.all([exist(ctx, props, [recorded]), resolve(recorded)]).catch(
    (cause) => {
      const fix = "Give the full path, or let go of it with `davit state forget`.";
      throw new DavitError(`${props.path} was ${recorded}, and is now ${realPath}. ${messageOf(cause)} ${fix}`, {
        cause,
      });
    },
  );
  // It was moved, and a link leads from the old place to the new.
  if (leadsTo === realPath) return here;
  if (!isStillThere) return undefined;
  return at(
    await read(recorded),
    { isLeftBehind: true },
    `its path now leads to ${realPath}, and it is at ${recorded}`,
  );
}
