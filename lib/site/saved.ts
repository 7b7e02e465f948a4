/** A plan in a file. It holds no instructions: applying it plans again, and goes on only if the result is the same. */
import { z } from "zod";
import { evaluate, SERIALS } from "../model/evaluate.ts";
import { emptyGraph } from "../model/graph.ts";
import { parseDocument } from "../model/limits.ts";
import { nothingKnown } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import { canonical, equal, isUnknown, mapLeaves, type Props, sorted, Unknown } from "../model/values.ts";
import { observed, type ResourceInstance } from "../runtime/instance.ts";
import { checkFormat, FORMAT, outputsSchema } from "../state/record.ts";
import { hasSecrets, openOutputs, sealOutputs } from "../state/sealing.ts";
import { sha256Of } from "../util/digest.ts";
import { DavitError } from "../util/errors.ts";
import { some } from "../util/suggest.ts";
import { titleOf } from "../util/title.ts";
import { type PreparedPlan, preparePlan } from "./planning.ts";
import type { Setup } from "./setup.ts";

export interface SaveOptions {
  /** Identifies the code, such as by a digest or a commit. Restoring the plan needs the same value. */
  readonly code?: string;
}

const globs = z.array(z.string());

const savedSchema = z.lazy(() =>
  z.looseObject({
    name: z.string(),
    stage: z.string(),
    serial: z.int(),
    selection: z.strictObject({
      destroy: z.boolean(),
      target: globs,
      exclude: globs,
      replace: globs,
      requests: z.record(z.string(), globs),
    }).partial(),
    changes: z.array(z.unknown()),
    outputs: z.array(z.unknown()),
    saved: z.strictObject({
      format: z.int(),
      code: z.string().optional(),
      vars: outputsSchema,
      digests: z.record(z.string(), z.string()),
    }),
  })
);

export type SavedPlan = z.infer<typeof savedSchema>;

export async function savePlan(setup: Setup, made: PreparedPlan, { code }: SaveOptions): Promise<string> {
  // Any variable may have gone into a secret.
  const vars = await sealOutputs({
    vars: { value: setup.code.vars, secret: Object.keys(setup.code.vars).length > 0 && mayHoldSecrets(setup, made) },
  }, setup.vault);
  const saved = { format: FORMAT, code, vars, digests: await digestsOf(setup, made) };
  return `${JSON.stringify({ ...made.plan, saved }, null, 2)}\n`;
}

/** Looks at the whole deployment, even if the plan is narrowed. */
function mayHoldSecrets({ sessions }: Setup, { execution: { graph } }: PreparedPlan): boolean {
  const configs = [...sessions.environment.defaults, ...new Set(graph.configs.values())];
  // Assume secrets if the code does not load. A provider's settings may be credentials that nobody marked.
  return graph === emptyGraph || sessions.anySecret() ||
    evaluate([graph.outputs, configs.map(({ settings }) => settings)], nothingKnown, new Set()).secret ||
    graph.nodes.values().some(({ type, props }) => parseProps(type, props, nothingKnown).secret.size > 0);
}

export function parseSavedPlan(text: string): SavedPlan {
  const refuse = (why: string): never => {
    throw new DavitError(`This is not a whole saved plan: ${why}. Make one with \`davit plan --out FILE\`.`);
  };
  const json: { saved?: { format?: unknown } } = parseDocument(text, refuse);
  if (typeof json.saved?.format === "number") checkFormat(json.saved.format, "The plan");
  return savedSchema.safeParse(json).data ?? refuse("it lacks parts of one");
}

export async function restorePlan(
  setup: Setup,
  text: string,
  { code, signal }: SaveOptions & { signal?: AbortSignal },
): Promise<PreparedPlan> {
  const { store, vault } = setup;
  const { saved, ...reviewed } = parseSavedPlan(text);
  const refuse = (why: string): never => {
    throw new DavitError(`${why} Nothing was changed. Make a new plan.`, { kind: "refused" });
  };
  if (reviewed.name !== store.name || reviewed.stage !== store.stage) {
    refuse(`The plan is for ${titleOf(reviewed)}, not for ${titleOf(store)}.`);
  }
  if (saved.code !== code) refuse("The code has changed since the plan was made.");
  if (reviewed.serial !== (await store.meta()).serial) refuse("The state has changed since the plan was made.");

  const vars = { ...(await openOutputs(saved.vars, vault)).vars?.value as Props };
  const changed = setup.code.varsUnlike(vars);
  if (changed.length > 0) refuse(`The plan was made with another value of ${some(changed)}. It brings its variables.`);
  setup.code.replaceVars(vars);
  const made = await preparePlan(setup, { ...reviewed.selection, signal });
  const digests = await digestsOf(setup, made);
  const differing = Object.keys({ ...saved.digests, ...digests }).filter((key) => saved.digests[key] !== digests[key]);
  if (differing.length > 0) {
    refuse(`The plan no longer holds for ${some(differing)}: the object or its inputs have changed.`);
  }
  const shown: Props = JSON.parse(JSON.stringify(made.plan));
  // A check's output may differ on every run, so it is not compared.
  const essence = ({ changes, outputs, serial }: Props): unknown => [
    (changes as Props[]).map((change) => ({ ...change, output: undefined })),
    outputs,
    serial,
  ];
  if (!equal(essence(shown), essence(reviewed))) {
    refuse("The plan no longer shows what would happen.");
  }
  return made;
}

/** For each changed address and each look-up, a digest of everything that it depends on. */
async function digestsOf(
  { vault }: Setup,
  { plan, execution: { decisions, inventory, graph, answers } }: PreparedPlan,
): Promise<Record<string, string>> {
  const facts = (object: ResourceInstance): unknown => [object.record.id, object.record.location, observed(object)];
  const digestOf = async (value: unknown, secret: boolean): Promise<string> =>
    secret ? await vault.digest(canonical(value)) : sha256Of(canonical(value));
  const digests = new Map<string, Promise<string>>();
  const found = [...answers].filter(([, { session }]) => session).flatMap(([key, { output }]) => {
    const { address, usedOutputs } = graph.lookups.get(key)!;
    return Array.from(usedOutputs, (name) => ({ source: `${address}.${name}`, ...output(name) }));
  });
  for (const [source, alike] of Map.groupBy(found, ({ source }) => source)) {
    digests.set(source, digestOf(sorted(alike.map(({ value }) => value)), alike.some(({ secret }) => secret)));
  }
  for (const { address } of plan.changes) {
    digests.getOrInsertComputed(address, () => {
      const decision = decisions.get(address);
      const objects = [...new Set([...inventory.at(address), ...decision?.current ? [decision.current] : []])];
      const props = mapLeaves(
        decision?.desired.props,
        (leaf) => isUnknown(leaf) ? new Unknown(leaf.source.replace(SERIALS, "")) : leaf,
      );
      const secret = Boolean(decision?.desired.secret.size) || objects.some(({ record }) => hasSecrets(record));
      return digestOf([props, decision?.session.location, objects.map(facts)], secret);
    });
  }
  return Object.fromEntries(
    await Promise.all(Array.from(digests, async ([address, digest]) => [address, await digest])),
  );
}
