/** Works out what a resource should be: its props evaluated, validated, completed and resolved. */
import { wholeOf } from "../model/address.ts";
import type { NormalizeContext, ResolveContext } from "../model/context.ts";
import { placeOf } from "../model/declaration.ts";
import { masksOf, type Outputs } from "../model/evaluate.ts";
import { maskedForm } from "../model/masked.ts";
import { ignores, type Node } from "../model/node.ts";
import { CANNOT_BE_SECRET, isPublic, parseProps } from "../model/parse.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { holdsSensitive, sensitiveParts } from "../model/sensitive.ts";
import { canonical, equal, hasUnknown, isUnknown, type Props, Unknown } from "../model/values.ts";
import { EMPTY_SET, orEmptySet } from "../util/empty.ts";
import { DavitError, failOn, isInterruption, messageOf } from "../util/errors.ts";
import { type ResourceInstance, subjectOf } from "./instance.ts";
import type { Inventory } from "./inventory.ts";
import type { Desired } from "./recording.ts";
import type { ReadCache, Runtime, StepReporter } from "./runtime.ts";
import type { Session } from "./sessions.ts";
import { disguises, holdsAny, watched } from "./taint.ts";

export interface DesiredInput {
  readonly runtime: Runtime;
  readonly session: Session;
  /** An apply passes `reporter`, and a plan passes `cache`. */
  readonly reporter?: StepReporter;
  readonly cache?: ReadCache;
  readonly outputs: Outputs;
  /** The object at the address. */
  readonly current?: ResourceInstance;
  readonly inventory: Inventory;
  /** The props are for a new object, so every resolver runs again. */
  readonly anew: boolean;
  readonly request?: string;
  /** During an apply: values that the plan knew are kept, and only its unknowns are evaluated. */
  readonly planned?: Desired;
  /** Caches the results of resolvers between rounds of planning. */
  readonly resolved?: Map<string, Promise<unknown>>;
}

export async function desiredProps(node: Node, input: DesiredInput): Promise<Desired> {
  const { type } = node;
  const { outputs, current, planned, session: { settings }, runtime: { environment: { redactor } } } = input;
  const { props, given, secret, masks, problems } = parseProps(type, node.props, outputs);
  redactor.learn(masks);
  failOn(problems.map(({ prop, message }) => ({ ...placeOf(node.declaration), prop, message })));

  const held = heldProps(type, input.request);
  for (const key of held) {
    const { record } = current!;
    props[key] = record.props[key];
    given[record.given.includes(key) ? "add" : "delete"](key);
    secret[record.secret.props.includes(key) ? "add" : "delete"](key);
  }
  const isFixed = (key: string): boolean => held.has(key) || (planned !== undefined && !hasUnknown(planned.props[key]));
  for (const key of planned ? [...type.props.keys()].filter(isFixed) : []) {
    props[key] = planned!.props[key];
    if (planned!.given.has(key)) given.add(key);
    if (planned!.secret.has(key)) secret.add(key);
  }
  for (const mask of planned?.masks ?? []) masks.add(mask);

  const errorAt = (prop: string | undefined, cause: unknown): unknown =>
    isInterruption(cause)
      ? cause
      : new DavitError([{ ...placeOf(node.declaration), prop, message: messageOf(cause) }], { cause });
  const known = (): string[] => [...masks, ...settings.masks];
  const conceal = (key: string, value: unknown, input: unknown): void => {
    secret.add(key);
    const parts = sensitiveParts(type.props.get(key)!.schema, value);
    const fromSettings = settings.masks.filter((mask) => holdsAny(value, [mask]));
    const made = parts.length > 0 ? masksOf(parts) : disguises(value, input, known());
    for (const mask of [...fromSettings, ...made]) masks.add(mask);
    redactor.learn(masks);
  };
  const adopts = Boolean(current ? current.record.adopted : node.options.adopt);
  for (const [key, normalize] of Object.entries(type.behaviour.normalize ?? {})) {
    if (isFixed(key) || isUnknown(props[key])) continue;
    try {
      const { value, sawSecret } = normalized(props[key], normalize!, { props, secret, adopts }, input);
      if (!equal(value, props[key])) {
        given.add(key);
        if (sawSecret && isPublic(type, key)) throw new DavitError(`It is made from a secret. ${CANNOT_BE_SECRET}`);
        if (sawSecret || secret.has(key) || holdsSensitive(type.props.get(key)!.schema)) {
          conceal(key, value, props[key]);
        }
      }
      props[key] = value;
    } catch (error) {
      throw errorAt(key, error);
    }
  }
  for (const [key, resolver] of Object.entries(type.behaviour.resolve ?? {})) {
    if (isFixed(key)) continue;
    props[key] = await resolve(node, key, props, input)
      .catch((error) => Promise.reject(errorAt(writtenAs(node, key), error)));
    if (props[key] === undefined) continue;
    given.add(key);
    const isSecret = holdsSensitive(type.props.get(key)!.schema) || resolver!.from.some((from) => secret.has(from));
    if (isSecret || holdsAny(props[key], known())) conceal(key, props[key], resolver!.from.map((from) => props[from]));
  }
  const templates = [...secret].filter((key) => !held.has(key) && !holdsSensitive(type.props.get(key)!.schema));
  const mask = (key: string): [string, unknown] => [key, redactor.cleanAll(maskedForm(node.props[key], outputs))];
  const masked = templates.length > 0 ? Object.fromEntries(templates.map(mask)) : undefined;
  return { props, given, secret: orEmptySet(secret), masks: orEmptySet(masks), held, masked };
}

/** The props that a request leaves as they were last applied. */
export function heldProps({ props, behaviour }: ResourceType, request: string | undefined): ReadonlySet<string> {
  const free = request === undefined ? undefined : behaviour.confines?.[request];
  return free ? new Set(props.keys().filter((key) => !free.includes(key) && !props.get(key)!.access)) : EMPTY_SET;
}

/** The prop to name in a resolver's error: the user never wrote a derived one, so the first that it comes from. */
function writtenAs({ type, props }: Node, key: string): string | undefined {
  if (!type.props.get(key)!.derived) return key;
  return type.behaviour.resolve![key]!.from.find((from) => props[from] !== undefined && !type.props.get(from)!.derived);
}

/** Runs a `normalize`, and tells whether it looked at a secret: in another prop, or in the provider's settings. */
function normalized(
  input: unknown,
  normalize: (value: unknown, ctx: NormalizeContext<Props, unknown>) => unknown,
  { props, secret, adopts }: Pick<Desired, "props" | "secret"> & { adopts: boolean },
  { session: { client, location, settings: { masks } }, current }: DesiredInput,
): { value: unknown; sawSecret: boolean } {
  let sawSecret = false;
  const value = normalize(input, {
    client: masks.length > 0 ? watched(client, (_, member) => sawSecret ||= holdsAny(member, masks)) : client,
    location,
    props: watched(props, (key) => sawSecret ||= secret.has(key)),
    applied: watched(current?.record.props, (key) => sawSecret ||= current!.record.secret.props.includes(key)),
    adopts,
    isSecret: (key) => secret.has(key),
  });
  return { value, sawSecret: sawSecret || (!holdsAny(input, masks) && holdsAny(value, masks)) };
}

async function resolve(
  node: Node,
  key: string,
  props: Props,
  input: DesiredInput,
): Promise<unknown> {
  const { address, type } = node;
  const { runtime, session, reporter, cache, current, inventory, anew, request, resolved = new Map() } = input;
  const { from, once, run } = type.behaviour.resolve![key]!;
  const inputs = from.map((source) => props[source]);
  const applied = anew ? undefined : current?.record.props;
  const isPinned = applied?.[key] !== undefined &&
    (ignores(node, key) || (once && from.every((source) => equal(applied[source], props[source]))));
  if (isPinned) return applied[key];
  if (hasUnknown(inputs)) return new Unknown(`${address}.${key}`);
  const whole = address === wholeOf(address) ? undefined : inventory.current(wholeOf(address));
  const context: ResolveContext<Props, Props> = {
    address,
    current: current && subjectOf(current),
    whole: whole && subjectOf(whole),
    request,
  };
  return await resolved.getOrInsertComputed(
    canonical([address, key, inputs]),
    async () => await run(runtime.context(session, reporter, cache), props, context),
  );
}
