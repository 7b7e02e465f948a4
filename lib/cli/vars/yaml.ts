/** The one file that imports the YAML library. */
import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  Parser,
  visit,
} from "yaml";
import { excess, type Limits } from "../../model/limits.ts";
import { LIMITS, lineAt, refuseExcess, unreadable, Written } from "./written.ts";

/** The library searches the whole document for the anchor of each alias. */
const MOST_ALIASES = 1000;
/** An indented `key: value` line has eight tokens. */
const TOKENS_PER_VALUE = 8;

const ADVICE: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  BAD_INDENT: "Check the indentation, and that each bracket is closed.",
  MISSING_CHAR: "A quote, a colon or a bracket is missing.",
  BAD_DQ_ESCAPE: "Put a value with backslashes in single quotes.",
  TAG_RESOLVE_FAILED: "Put a value that starts with ! in quotes.",
};

export function parseYaml(text: string, path: string): unknown {
  const fail = (offset: number | undefined, message: string): never => {
    throw unreadable(path, offset === undefined ? undefined : lineAt(text, offset), message);
  };
  const invalid = (offset: number, code = ""): never => {
    const advice = ADVICE[code] ?? "Check the indentation, and put values with special characters in quotes.";
    const lookalike = text.split("\n")[lineAt(text, offset) - 1].includes("\u00a0");
    return fail(
      offset,
      `This is not valid YAML. ${lookalike ? "Replace its no-break spaces with plain ones." : advice}`,
    );
  };
  const [document, another] = compose(tokensOf(text, path), invalid)
    .filter(({ contents }) => !(isScalar(contents) && contents.value === null)).take(2);
  if (another) fail(another.range[0], "A second YAML document starts here. Give each a file of its own.");
  if (!document) return {};

  const anchors = new Set<string | undefined>();
  let aliases = 0;
  const tooMany = `It has more than ${MOST_ALIASES} aliases. Write some of the values out.`;
  visit(document, {
    Node(key, node): void {
      anchors.add(isAlias(node) ? undefined : node.anchor);
      if (isAlias(node)) {
        if (!anchors.has(node.source)) {
          fail(node.range?.[0], "This alias has no anchor. Quote a value that starts with *.");
        }
        aliases++;
        if (aliases > MOST_ALIASES) fail(undefined, tooMany);
      } else if (isScalar(node)) {
        if (typeof node.value === "string" || typeof node.value === "symbol") return;
        node.value = key === "key" ? node.source : new Written(node.source ?? "", node.value);
      }
    },
  });
  visit(document, {
    Map(_, { items }): void {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) fail(key.range?.[0], `The key ${key.source} is there twice. Keep one.`);
        seen.add(key.value);
      }
    },
  });
  const tooMuch = excess(measure(document.contents, new Map()), LIMITS);
  if (tooMuch && aliases > 0) fail(undefined, `Its aliases expand to too much: it ${tooMuch}. Use fewer.`);
  refuseExcess(path, tooMuch);
  try {
    return document.toJS({ maxAliasCount: -1 });
  } catch {
    return fail(undefined, "A merge key (<<) takes a map, or a list of maps.");
  }
}

/** A parsed document takes hundreds of bytes a token, so a first pass stops at a text that is far too big. */
function* tokensOf(text: string, path: string): Generator<CST.Token> {
  const isTooLong = !new Lexer().lex(text).drop(LIMITS.values * TOKENS_PER_VALUE).next().done;
  if (isTooLong) refuseExcess(path, excess({ values: Infinity }, LIMITS));
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The document and a scalar are on the stack too.
    refuseExcess(path, excess({ depth: parser.stack.length - 2 }, LIMITS));
  }
  yield* parser.end();
}

/** Stops at the first error. The library would collect them all, each with a stack trace, and has no option against it. */
function* compose(
  tokens: Iterable<CST.Token>,
  invalid: (offset: number, code?: string) => never,
): Generator<Document.Parsed> {
  let first: [offset: number, code: string] | undefined;
  const onError = (at: number | number[] | { offset: number }, code: string, _: string, isWarning?: boolean): void => {
    if (isWarning && code !== "TAG_RESOLVE_FAILED") return;
    // The library catches what is thrown here, and reports it again as an error of the enclosing node.
    first ??= [typeof at === "number" ? at : Array.isArray(at) ? at[0] : at.offset, code];
    invalid(...first);
  };
  // The library's own check for repeated keys takes quadratic time.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
  Object.assign(composer, { onError });
  for (const token of tokens) {
    if (token.type === "error") invalid(token.offset);
    yield* composer.next(token);
  }
  yield* composer.end();
}

/** The size of a node once its aliases are written out. `anchors` holds the sizes of those that came before it. */
function measure(node: unknown, anchors: Map<string | undefined, Limits>): Limits {
  if (isAlias(node)) return anchors.get(node.source)!;
  const anchor = isNode(node) ? node.anchor : undefined;
  // An alias inside its own anchor is infinitely deep.
  anchors.set(anchor, { megabytes: 0, values: 0, depth: Infinity });
  let size = { megabytes: isScalar(node) ? (node.source?.length ?? 0) / 2 ** 20 : 0, values: 0, depth: 0 };
  for (const item of isCollection(node) ? node.items : []) {
    size.values++;
    for (const part of isPair(item) ? [item.key, item.value] : [item]) {
      const { megabytes, values, depth } = measure(part, anchors);
      size = {
        megabytes: size.megabytes + megabytes,
        values: size.values + values,
        depth: Math.max(size.depth, depth + 1),
      };
    }
  }
  anchors.set(anchor, size);
  return size;
}
