/** Checks one declaration and expands it into its parts. */
import { z } from "zod";
import { EMPTY_SET, NO_ITEMS, orEmptySet, trimmed } from "../util/empty.ts";
import { messageOf, type Problem } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import { NAME, NAME_RULE } from "./address.ts";
import { type Declaration, NO_OPTIONS, placeOf } from "./declaration.ts";
import type { DeclarePart } from "./definition.ts";
import { type Edge, findReferences } from "./edges.ts";
import { type Outputs, textsOf, unknownOutput } from "./evaluate.ts";
import type { Resource, ResourceOptions } from "./inputs.ts";
import { explain, parseProps } from "./parse.ts";
import { isProviderConfig } from "./provider.ts";
import { secret } from "./ref.ts";
import { resourceFor } from "./resource.ts";
import { type ResourceType, typeOf } from "./resource_type.ts";
import { sensitiveParts } from "./sensitive.ts";
import { keysAt } from "./traits.ts";
import { isPlainObject, mapLeaves, type Props } from "./values.ts";

/** A resource or a look-up of the deployment. `collect` completes its mutable fields. */
export interface Node {
  readonly address: string;
  readonly type: ResourceType;
  readonly declaration: Declaration;
  readonly options: ResourceOptions;
  /** As written, with references not yet evaluated. */
  readonly props: Props;
  /** The edges to resources. */
  edges: readonly Edge[];
  /** The edges to look-ups. */
  readonly lookups: readonly Edge[];
  /** Its earlier addresses, from `movedFrom`. */
  readonly formerly: readonly string[];
  /** The secret texts in its props, as far as they are known before any call. */
  readonly masks: ReadonlySet<string>;
  /** Its outputs that the deployment wraps in `secret()` somewhere. */
  secretOutputs: ReadonlySet<string>;
  /** For a look-up: the outputs that the deployment refers to. */
  usedOutputs: ReadonlySet<string>;
}

/** Whether `ignore` covers a prop. Ignoring a prop also ignores the props that are resolved from it. */
export function ignores({ type, options: { ignore } }: Node, key: string): boolean {
  return ignore !== undefined &&
    [key, ...type.behaviour.resolve?.[key]?.from ?? []].some((each) => ignore.includes(each));
}

const optionsSchema = z.strictObject({
  dependsOn: z.array(z.unknown()).optional(),
  protect: z.boolean().optional(),
  retain: z.boolean().optional(),
  ignore: z.array(z.string()).optional(),
  movedFrom: z.union([z.string(), z.array(z.string())], "Takes the earlier name").optional(),
  adopt: z.union([z.string().min(1), z.boolean()], "Takes the object's id as a plain string, or true").optional(),
  provider: z.custom(isProviderConfig, "Takes a configuration, as a provider's config() returns").optional(),
});

export const nothingKnown: Outputs = (address, key) => ({ value: unknownOutput(address, key), secret: false });

/** The node, and its props as far as they are known before any call. Problems are added to `problems`. */
export function buildNode(declaration: Declaration, problems: Problem[]): { node: Node; outline: Props } {
  const { address, type } = declaration;
  const found = checkDeclaration(declaration);
  const usable = found.some(({ prop }) => prop?.startsWith("options")) ? { ...declaration, options: {} } : declaration;
  const read = (written: Props): { props: Props; edges: Edge[]; outline: Props; masks: Set<string> } => {
    const references = findReferences(usable, written);
    const parsed = parseProps(type, references.props, nothingKnown);
    // A wrong reference also fails to parse. Report it only once.
    const further = parsed.problems.filter(({ prop }) => !references.problems.some((each) => each.prop === prop));
    found.push(...references.problems, ...further.map(({ prop, message }) => ({ prop, message })));
    return { ...references, outline: parsed.props, masks: parsed.masks };
  };

  const written = isPlainObject(declaration.props) ? declaration.props : {};
  let result = read(written);
  if (type.behaviour.expand && found.length === 0) {
    try {
      result = read({
        ...written,
        ...type.behaviour.expand(withSensitiveWrapped(type, written), partsOf(declaration)),
      });
    } catch (error) {
      found.push({ message: messageOf(error) });
    }
  }
  if (found.length > 0) problems.push(...found.map((problem) => ({ ...placeOf(declaration), ...problem })));
  const { props, edges, outline, masks } = result;
  const formerly = formerAddresses(usable);
  return {
    node: {
      address,
      type,
      declaration,
      options: usable.options,
      props,
      edges: trimmed(edges.filter(({ target }) => !target.lookupKey)),
      lookups: trimmed(edges.filter(({ target }) => target.lookupKey)),
      formerly,
      masks: orEmptySet(masks),
      secretOutputs: EMPTY_SET,
      usedOutputs: EMPTY_SET,
    },
    outline,
  };
}

/** Wraps sensitive values in `secret()` before `expand`, since the parts' schemas may not mark them as sensitive. */
function withSensitiveWrapped(type: ResourceType, written: Props): Props {
  const texts = textsOf(sensitiveParts(type.schema, written));
  if (texts.size === 0) return written;
  return mapLeaves(written, (leaf) => typeof leaf === "string" && texts.has(leaf) ? secret(leaf) : leaf) as Props;
}

function checkDeclaration({ type, name, address, props, options }: Declaration): Problem[] {
  const problems: Problem[] = [];
  if (!NAME.test(name)) problems.push({ message: NAME_RULE });
  if (!isPlainObject(props)) problems.push({ message: "The second argument must be an object of props." });
  else if (address === `${type.name}.${name}`) {
    const reserved = Object.keys(props).filter((key) => type.props.get(key)?.derived);
    problems.push(...reserved.map((prop) => ({ prop, message: "Davit works this out. Remove it." })));
  }

  if (options === NO_OPTIONS) return problems;
  const issues = optionsSchema.safeParse(options).error?.issues ?? [];
  for (const { prop, message } of issues.flatMap((i) => explain(optionsSchema, options, i, { secret: new Set() }))) {
    problems.push({ prop: prop ? `options.${prop}` : "options", message });
  }
  if (issues.length > 0) return problems;
  for (const key of options.ignore?.filter((each) => !type.props.has(each)) ?? []) {
    const message = `"${key}" is not a prop of ${type.name}.${didYouMean(key, keysAt(type.schema, []))}`;
    problems.push({ prop: "options.ignore", message });
  }
  if (options.provider && options.provider.provider !== type.provider.name) {
    const message = `${type.name} cannot use a configuration for ${options.provider.provider}.`;
    problems.push({ prop: "options.provider", message });
  }
  if (options.adopt === true ? !type.behaviour.locate : options.adopt && !type.behaviour.read) {
    const fix = type.behaviour.read ? "Its props do not identify an object. Give the id." : "It has nothing to adopt.";
    problems.push({ prop: "options.adopt", message: fix });
  }
  return problems;
}

function formerAddresses({ type, options }: Declaration): readonly string[] {
  if (options.movedFrom === undefined) return NO_ITEMS;
  return [options.movedFrom].flat().map((name) => name.includes(".") ? name : `${type.name}.${name}`);
}

const wholes = new WeakMap<Declaration, Declaration>();

/** The resource whose `expand` declared this one. */
export function wholeDeclarationOf(part: Declaration): Declaration | undefined {
  return wholes.get(part);
}

function partsOf(whole: Declaration): DeclarePart {
  const { protect, retain, dependsOn = [] } = whole.options;
  const declarePart = (key: string, constructor: unknown, props: unknown, own: ResourceOptions = {}): Resource => {
    const keys = [key, ...[own.movedFrom ?? []].flat()];
    // The resource, the key or both may have been renamed. The first address is the current one.
    const [address, ...movedFrom] = [whole.address, ...formerAddresses(whole)]
      .flatMap((name) => keys.map((each) => `${name}[${each}]`));
    const options = { protect, retain, ...own, movedFrom, dependsOn: [...dependsOn, ...own.dependsOn ?? []] };
    const part = { ...whole, type: typeOf(constructor)!, address, props, options };
    wholes.set(part, whole);
    return resourceFor(part);
  };
  return declarePart as DeclarePart;
}
