import type { CommandContext } from "davit/provider";
import { connect } from "../remote/connect.ts";
import { commandLine, findHost } from "./hosts.ts";

/** What a shell reports for a program whose reader has gone, as `head` does. */
const BROKEN_PIPE = 141;

export async function ssh(context: CommandContext): Promise<number> {
  const { operands: [glob], rest, signal } = context;
  const { ctx, route } = await findHost(context, glob);
  const link = await connect(ctx, route);
  return await link.interactive({ command: rest.length > 0 ? commandLine(rest) : undefined, signal })
    .catch((error: unknown) => error instanceof Deno.errors.BrokenPipe ? BROKEN_PIPE : Promise.reject(error));
}
