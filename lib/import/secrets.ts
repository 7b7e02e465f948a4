/** Keeps secrets out of the generated code. */
import { isPublic } from "../model/parse.ts";
import { sensitiveParts } from "../model/sensitive.ts";
import { equal, formatPath, mapLeaves, type Path, type Props } from "../model/values.ts";
import type { Entry } from "./catalog.ts";
import type { Found } from "./importer.ts";
import { Names } from "./names.ts";

export class Secret {
  /** What the variable has to hold. Bytes are in base64. */
  readonly value: string;
  readonly isBytes: boolean;

  constructor(readonly variable: string, readonly of: string, value: string | Uint8Array) {
    this.isBytes = typeof value !== "string";
    this.value = typeof value === "string" ? value : value.toBase64();
  }
}

interface Holder extends Entry {
  readonly object: Found;
  readonly scope: string;
  readonly name: string;
  props: Props;
}

const CREDENTIAL =
  /pass(word|wd|phrase)|secret|token|credential|(private|api|access)[ _-]?key|:\/\/[^\s/:@]+:[^\s/@]+@/i;
const SWITCH = /^(true|false)$/i;

/** Whether a prop that cannot be a secret looks like one, by its value or the object's id. */
export function holdsPlainCredential({ rules }: Entry, { id, props }: Found): boolean {
  return rules.neverSecret?.some((prop) => props[prop] && CREDENTIAL.test(`${id} ${props[prop]}`)) ?? false;
}

/**
 * Puts a `Secret` in the place of each secret value, and returns them all.
 * @param keepText Free text is secret only where it is marked so, or mentions a credential.
 */
export function concealSecrets(resources: readonly Holder[], keepText: boolean): Secret[] {
  const variables = new Names("_");
  const secrets: Secret[] = [];
  for (const resource of resources) {
    const { type, scope, name } = resource;
    const isSecret = secrecyOf(resource, keepText);
    resource.props = mapLeaves(resource.props, (leaf, path) => {
      if (typeof leaf !== "string" && !(leaf instanceof Uint8Array)) return leaf;
      if (leaf.length === 0 || isPublic(type, String(path[0])) || !isSecret(leaf, path)) return leaf;
      const variable = variables.constant([scope, name, ...path.map(String)].join(" "));
      const address = `${type.name}.${scope && `${scope}/`}${name}`;
      secrets.push(new Secret(variable, `${formatPath(path)} of ${address}`, leaf));
      return secrets.at(-1);
    }) as Props;
  }
  return secrets;
}

function secrecyOf(
  { type, rules, props, object: { secrets: marked = [] } }: Holder,
  keepText: boolean,
): (value: string | Uint8Array, path: Path) => boolean {
  const sensitive = new Set<unknown>();
  mapLeaves(sensitiveParts(type.schema, props), (leaf) => sensitive.add(leaf));
  return (value, path) => {
    if (sensitive.has(value) || marked.some((start) => equal(start, path.slice(0, start.length)))) return true;
    const prop = String(path[0]);
    if (!rules.freeText?.includes(prop)) return false;
    // Nobody can review bytes, such as a gzipped script.
    if (typeof value !== "string") return true;
    // Terraform may have a further attribute for the same text, with a longer name.
    const isMarked = marked.some(([name]) => name !== prop && String(name).startsWith(prop));
    return !SWITCH.test(value) && (!keepText || isMarked || CREDENTIAL.test(`${formatPath(path)} ${value}`));
  };
}
