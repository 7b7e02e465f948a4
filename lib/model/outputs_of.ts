/** `outputsOf`: the outputs of another deployment, as a look-up. */
import { z } from "zod";
import { DavitError, failOn, type Problem } from "../util/errors.ts";
import { callerOf } from "../util/frames.ts";
import { didYouMean, some } from "../util/suggest.ts";
import { NAME, NAME_RULE } from "./address.ts";
import type { Input } from "./inputs.ts";
import { compileLookup, declareLookup, type Refs } from "./lookup.ts";
import type { LookupContext, Match } from "./lookup_type.ts";
import { explain } from "./parse.ts";
import { sensitive } from "./schema.ts";
import { isPlainObject, type Props } from "./values.ts";

type Schemas = Readonly<Record<string, z.ZodType>>;

export interface OutputsOfOptions<Outputs extends Schemas> {
  /** A schema for each output that is needed. One that is optional may be missing. */
  readonly outputs: Outputs;
  /** Default: this deployment's stage. */
  readonly stage?: Input<string>;
  /** A path or a URL. Default: this deployment's state. */
  readonly state?: Input<string>;
  /** Decrypts its secret outputs. Default: this deployment's key. */
  readonly secretKey?: Input<string>;
}

const query = z.strictObject({
  name: z.string().regex(NAME, NAME_RULE),
  stage: z.string().regex(NAME, NAME_RULE).optional(),
  state: z.string().trim().min(1, "Takes a path or a URL").optional(),
  secretKey: sensitive(z.string()).optional(),
});

/** References to what another deployment exported in its last apply. Every plan reads them anew, and takes no lock. */
export function outputsOf<Outputs extends Schemas>(
  name: string,
  options: OutputsOfOptions<Outputs>,
): Refs<z.output<z.ZodObject<Outputs>>> {
  const { outputs, ...place } = { ...options };
  if (
    typeof name !== "string" || !isPlainObject(outputs) ||
    !Object.values(outputs).every((each) => "_zod" in Object(each))
  ) {
    throw new DavitError(
      'outputsOf() takes a name and a schema for each output, as in outputsOf("platform", { outputs: { vpcId: z.string() } }).',
    );
  }
  const type = compileLookup({
    type: "outputsOf",
    query,
    outputs: z.object(outputs),
    find: (ctx, other) => read(ctx, other as z.output<typeof query>, outputs),
  });
  const stage = typeof place.stage === "string" ? `, { stage: ${JSON.stringify(place.stage)} }` : "";
  const address = `outputsOf(${JSON.stringify(name)}${stage})`;
  const handle = declareLookup({ type, address, props: { ...place, name }, options: {}, origin: callerOf(outputsOf) });
  return handle as unknown as Refs<z.output<z.ZodObject<Outputs>>>;
}

async function read(
  ctx: LookupContext<Props, unknown>,
  other: z.output<typeof query>,
  schemas: Schemas,
): Promise<Match<Props>[]> {
  const { names, values } = await ctx.readDeployment(other, ctx.wants);
  const outputs: Props = {};
  const problems: Problem[] = [];
  for (const [key, schema] of Object.entries(schemas)) {
    const isThere = names.includes(key);
    if (isThere && !ctx.wants(key)) continue;
    const { value, secret = false } = isThere ? values[key] : {};
    const whole = z.object({ [key]: schema });
    const { data, error } = whole.safeParse({ [key]: value });
    outputs[key] = data?.[key];
    if (!error) continue;
    if (!isThere) problems.push({ message: `It has no output "${key}".${hintAt(key, names)}` });
    else if (secret) problems.push({ prop: key, message: "This secret output does not fit its schema." });
    else {
      const explained = error.issues.flatMap((issue) => explain(whole, { [key]: value }, issue, { secret: new Set() }));
      problems.push(...explained);
    }
  }
  failOn(problems);
  return [{ id: other.name, outputs, secret: Object.keys(values).filter((key) => values[key].secret) }];
}

function hintAt(key: string, names: readonly string[]): string {
  if (names.length === 0) return " It has none at all: it may have been destroyed. Apply it first.";
  return didYouMean(key, names) || ` It has ${some(names)}. Export this one there, and apply that deployment first.`;
}
