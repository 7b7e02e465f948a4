/** What a file, a folder and a link have in common: each is one thing at one path of a host. */
import { z } from "davit/provider";
import type { SshContext } from "./provider.ts";
import { exist } from "./remote/inspect.ts";
import type { Place } from "./remote/run.ts";

type Placed = Place & { readonly host: string; readonly path: string; readonly overwrite: boolean };

export const hasOriginal = z.boolean().optional()
  .describe("Whether what was there before is noted beside it, and comes back.").meta({ internal: true });

export function idOf({ host, path }: Placed): string {
  return `${host}:${path}`;
}

/** With `overwrite`, what is at the path is not in the way. */
export async function locate(ctx: SshContext, props: Placed): Promise<string | undefined> {
  const [taken] = props.overwrite ? [] : await exist(ctx, props, [props.path]);
  return taken ? idOf(props) : undefined;
}
