/** Variables that a provider supplies each time that a command runs, such as those of `aws.environment()`. */
import { type Context, masker, z } from "davit/provider";

const variables = z.record(z.string(), z.string());

/** What a part that `offers` "environment" answers. `unset` names variables of Davit's own that the command must not inherit. */
const answer = z.object({ variables, secrets: variables, unset: z.array(z.string()) });

export type Supplied = z.output<typeof answer>;

export async function fetchSupplied(ctx: Context<undefined>, lenders: readonly string[]): Promise<Supplied[]> {
  return await Promise.all(lenders.map(async (id) => answer.parse(await ctx.ask(id, "environment", null))));
}

/** The process options for these supplied variables. The command's own variables override them. */
export function environmentOf(
  supplied: readonly Supplied[],
  own: Readonly<Record<string, string>>,
): Pick<Deno.CommandOptions, "env" | "clearEnv"> {
  const added = Object.assign({}, ...supplied.flatMap(({ variables, secrets }) => [variables, secrets]), own);
  const unwanted = supplied.flatMap(({ unset }) => unset).filter((name) => !(name in added) && Deno.env.has(name));
  if (unwanted.length === 0) return { env: added };
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !unwanted.includes(name));
  return { env: { ...Object.fromEntries(inherited), ...added }, clearEnv: true };
}

/** Supplied secrets must reach neither the terminal nor state, even if a command prints them. */
export function maskFor(supplied: readonly Supplied[]): (text: string) => string {
  return masker(supplied.flatMap(({ secrets }) => Object.values(secrets)));
}
