/** Writes resources as a module. */
import { liesIn } from "../model/provider.ts";
import { canonical, mapLeaves, pick, type Props } from "../model/values.ts";
import { arrange, type Block } from "./arrange.ts";
import { Names } from "./names.ts";
import { callOf, Code, inline, type Layout, Printer, quoted } from "./print.ts";
import { Reference, type Resource } from "./resources.ts";
import { Secret } from "./secrets.ts";

export interface Module {
  readonly imports: string;
  /** Plain JavaScript. Each statement at its top level is an export, or a constant that exports use. */
  readonly body: string;
}

const HELPERS = ["deployment", "lazy", "scope", "secretEnv", "text"] as const;

export function writeModule(resources: readonly Resource[], layout: Layout, name?: string): Module {
  return new Writer(arrange(resources), layout).module(name);
}

class Writer {
  readonly #printer: Printer;
  readonly #resources: readonly Resource[];
  readonly #names = new Names("");
  readonly #used = new Set<typeof HELPERS[number]>();
  readonly #constants = new Map<Resource | Block, string>();
  readonly #blockOf = new Map<Resource, Block>();
  /** For each provider, a resource in the location that has the most. */
  readonly #homes = new Map<string, Resource>();
  /** The declarations of the configurations for other locations. */
  readonly #configs = new Map<string, { readonly constant: string; readonly text: string }>();

  constructor(private readonly blocks: readonly Block[], private readonly layout: Layout) {
    this.#printer = new Printer(layout);
    this.#resources = blocks.flatMap(({ resources }) => resources);
    for (const [provider, all] of Map.groupBy(this.#resources, ({ type }) => type.provider.name)) {
      const located = all.filter(({ type }) => !type.behaviour.spans);
      const places = Map.groupBy(located.length > 0 ? located : all, ({ object }) => canonical(object.location));
      this.#homes.set(provider, places.values().reduce((most, each) => each.length > most.length ? each : most)[0]);
    }
    this.#nameConstants();
  }

  module(name?: string): Module {
    const statements = this.blocks.flatMap((block) =>
      block.scope ? this.#scope(block) : block.resources.map((each) => this.#declaration("", each))
    );
    const settings = this.#printer.block("", {
      ...name && { name },
      providers: Array.from(this.#homes.values(), (each) => this.#config(each)),
    });
    const configs = Array.from(this.#configs.values(), ({ text }) => text);
    const helpers = HELPERS.filter((each) => each === "deployment" || this.#used.has(each));
    const providers = [...this.#homes].map(([name, { importer }]) =>
      `import * as ${name} from ${quoted(importer.module)};`
    );
    return {
      imports: [`import { ${helpers.join(", ")} } from "davit";`, ...providers.sort()].join("\n"),
      body: [`export default deployment(${settings});`, ...configs, ...statements].join("\n\n"),
    };
  }

  /** The top level is named first, so that no constant inside a scope hides one of its own. */
  #nameConstants(): void {
    for (const taken of [...HELPERS, ...this.#homes.keys()]) this.#names.take(taken);
    const name = (resource: Resource, pool: Names): void => {
      const { name: type } = resource.type;
      // The line must have room for a number, and for all up to the call's parenthesis.
      const room = Math.min(32, this.layout.lineWidth - `export const 9999 = ${type}(`.length);
      this.#constants.set(resource, pool.identifier(resource.name, type.split(".")[1], room));
    };
    for (const block of this.blocks) {
      for (const resource of block.resources) this.#blockOf.set(resource, block);
      if (block.scope) this.#constants.set(block, this.#names.identifier(block.scope, "scope", 20));
      else for (const resource of block.resources) name(resource, this.#names);
    }
    for (const resource of this.#resources) this.#providerOf(resource);
    for (const block of this.blocks.filter(({ scope }) => scope)) {
      const pool = new Names("", this.#names);
      for (const resource of block.resources) name(resource, pool);
    }
  }

  #scope(block: Block): string {
    this.#used.add("scope");
    const start = `export const ${this.#constants.get(block)} = scope(`;
    const isShort = this.#printer.fits(`${start}${quoted(block.scope)}, () => {`);
    const indent = isShort ? "  " : "    ";
    const constants = block.resources.map((each) => this.#constants.get(each)!);
    const offered = Object.fromEntries(constants.map((constant) => [constant, new Code(constant)]));
    const body = [
      ...block.resources.map((each) => this.#declaration(indent, each)),
      this.#printer.value(indent, `${indent}return `, offered, ";"),
    ].join("\n\n");
    return isShort
      ? `${start}${quoted(block.scope)}, () => {\n${body}\n});`
      : `${start}\n  ${quoted(block.scope)},\n  () => {\n${body}\n  },\n);`;
  }

  #declaration(indent: string, resource: Resource): string {
    const { type, name, object: { id, retain } } = resource;
    const props = mapLeaves(resource.props, (leaf) => {
      if (leaf instanceof Reference) return this.#reference(resource, leaf);
      if (!(leaf instanceof Secret)) return leaf;
      this.#used.add("secretEnv");
      return callOf("secretEnv", quoted(leaf.variable), leaf.isBytes ? ".map(Uint8Array.fromBase64)" : "");
    }) as Props;
    const options = pick({ adopt: id, retain: retain || undefined, provider: this.#providerOf(resource) }, () => true);
    const callee = `${indent || "export "}const ${this.#constants.get(resource)} = ${type.name}`;
    return this.#printer.call(indent, callee, name, props, options);
  }

  #reference(holder: Resource, { target, isLazy, citation }: Reference): Code {
    const block = this.#blockOf.get(target)!;
    const outer = block.scope && block !== this.#blockOf.get(holder) ? [this.#constants.get(block)!] : [];
    const members = [...outer, this.#constants.get(target)!, ...citation ? [citation.output] : []];
    let text = members.join(".");
    if (citation?.rest) {
      this.#used.add("text");
      text = `text\`\${${text}}${citation.rest}\``;
    }
    if (isLazy) {
      this.#used.add("lazy");
      return new Code(`lazy(() => ${text})`, (indent) => `lazy(() =>\n${indent}  ${text}\n${indent})`);
    }
    if (members.length === 1 || citation?.rest) return new Code(text);
    return new Code(text, (indent) => `${members.slice(0, -1).join(".")}\n${indent}  .${members.at(-1)}`);
  }

  /** Undefined for a resource in the default location, or one that inherits its parent's provider. */
  #providerOf(resource: Resource): Code | undefined {
    const { type, references, object: { location } } = resource;
    const { name } = type.provider;
    if (liesIn(this.#homes.get(name)!.object.location, location) || references.some(({ isParent }) => isParent)) return;
    const { constant } = this.#configs.getOrInsertComputed(canonical([name, location]), () => {
      const home = this.#homes.get(name)!.object.location;
      const differing = Object.entries(location).flatMap(([part, value]) => home[part] === value ? [] : value);
      const constant = this.#names.identifier(differing.join(" "), name, 32);
      return { constant, text: this.#printer.value("", `const ${constant} = `, this.#config(resource), ";") };
    });
    return new Code(constant);
  }

  #config({ type, importer, object: { location, session } }: Resource): Code {
    const pinned = (importer.pin ?? importer.settingsFor)(location);
    // A global object's location lacks the region that its connection needs.
    const settings = pick({ ...session.settings.value as Props, ...pick(pinned, () => true) }, () => true);
    const callee = `${type.provider.name}.config`;
    return new Code(
      `${callee}(${inline(settings)})`,
      (indent) => `${callee}(${this.#printer.block(indent, settings)})`,
    );
  }
}
