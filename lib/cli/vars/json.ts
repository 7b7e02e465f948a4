/** Reads JSON as people write it: comments and trailing commas are allowed. */
import { type Node, type ParseError, parseTree, printParseErrorCode, stripComments } from "jsonc-parser";
import { excessOfJson } from "../../model/limits.ts";
import { LIMITS, lineAt, refuseExcess, unreadable, Written } from "./written.ts";

export function parseJson(text: string, path: string): unknown {
  refuseExcess(path, excessOfJson(stripComments(text), LIMITS));
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  for (const { error, offset } of errors) {
    const what = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw unreadable(
      path,
      lineAt(text, offset),
      `This is not valid JSON: ${what}. Check its quotes, commas and brackets.`,
    );
  }

  const valueOf = ({ type, value, children = [], offset, length }: Node): unknown => {
    if (type === "array") return children.map(valueOf);
    if (type === "object") return Object.fromEntries(children.map((property) => property.children!.map(valueOf)));
    return type === "string" ? value : new Written(type === "null" ? "" : text.slice(offset, offset + length), value);
  };
  return tree ? valueOf(tree) : {};
}
