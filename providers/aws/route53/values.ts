/** The values of a record: as users write them, and as Route 53 wants them. */
import { Buffer } from "node:buffer";
import { isIPv4, isIPv6 } from "node:net";
import { chunks, equal, sorted } from "davit/provider";
import { shortestIpv6 } from "../core/schemas.ts";
import { dnsName, plainName, unescapeOctal } from "./names.ts";

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const ALL_QUOTED = new RegExp(`^(?:${QUOTED.source} *)+$`);
const LONGEST_PIECE = 255;
const LONGEST_VALUE = 4000;

const isText = (type: string): boolean => type === "TXT" || type === "SPF";
const isName = (value: string): boolean => dnsName.safeParse(value).success;

/** What a value must look like, for the types where mistakes are common. Route 53 judges the rest. */
const FORMS: Readonly<Record<string, readonly [test: (value: string) => boolean, form: string]>> = {
  A: [isIPv4, 'IPv4 addresses. For anything else, set `type`, such as "CNAME"'],
  AAAA: [(value) => isIPv6(value) && !value.includes("%"), "IPv6 addresses"],
  CNAME: [isName, 'a DNS name, such as "example.com"'],
  MX: [(value) => /^\d+ +\S+$/.test(value), 'a priority and a name, such as "10 mail.example.com"'],
  TXT: [(value) => toWire("TXT", value).length <= LONGEST_VALUE, `up to ${LONGEST_VALUE} characters in a value`],
};

/** Says what the type takes, if one of the values is something else. */
export function faultOf(type: string, values: readonly string[]): string | undefined {
  if (type === "CNAME" && values.length > 1) return "A CNAME record takes one value";
  const [test, form] = FORMS[type] ?? [];
  return test && !values.every(test) ? `A record of type ${type} takes ${form}` : undefined;
}

/** The normal form, of what a user wrote and of what Route 53 answers alike. */
export function plainValues(type: string, values: readonly string[]): string[] {
  return sorted(values.map((value) => {
    if (isText(type)) return plainText(value);
    if (type === "AAAA" && isIPv6(value)) return shortestIpv6(value);
    return /^(CNAME|MX|NS|PTR|SRV)$/.test(type) ? value.trim().split(/ +/).map(plainName).join(" ") : value;
  }));
}

export function toWire(type: string, value: string): string {
  return isText(type) ? quote(piecesOf(value)) : value;
}

/** Removes the quotes from a TXT value, unless they are needed to keep its splits or its non-text bytes. */
function plainText(value: string): string {
  const pieces = piecesOf(value);
  const text = Buffer.from(pieces.join(""), "latin1").toString();
  return equal(piecesOf(text), pieces) ? text : quote(pieces);
}

/** The strings that DNS serves for a value, with one character for each byte. */
function piecesOf(value: string): string[] {
  const bytes = Buffer.from(value).toString("latin1");
  const given = ALL_QUOTED.test(bytes) ? bytes.match(QUOTED)!.map((each) => unescapeOctal(each.slice(1, -1))) : [bytes];
  return given.flatMap((piece) => piece ? chunks([...piece], LONGEST_PIECE).map((part) => part.join("")) : [""]);
}

function quote(pieces: readonly string[]): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return pieces.map((piece) => `"${piece.replace(/["\\]/g, "\\$&").replace(/[^ -~]/g, octal)}"`).join(" ");
}
