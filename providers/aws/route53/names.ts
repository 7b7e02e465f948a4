/** DNS names, in the one spelling that Davit compares: lower case, Punycode, and no final dot. */
import { domainToASCII } from "node:url";
import { z } from "davit/provider";

const NAME = /^(?=.{1,253}$)(\*\.)?([\w-]{1,63}\.)*[\w-]{1,63}$/;

export const dnsName: z.ZodString = z.string().overwrite(plainName)
  .regex(NAME, 'Takes a DNS name, such as "www.example.com" or "*.example.com"');

/** Route 53 answers with a final dot, and with `\052` for `*`. */
export function plainName(name: string): string {
  const plain = unescapeOctal(name).replace(/(?<=\S)\.$/, "");
  return /^\p{ASCII}*$/u.test(plain) ? plain.toLowerCase() : domainToASCII(plain) || plain;
}

/** Each escape, `\ooo` or `\c`, becomes one character that stands for a byte. */
export function unescapeOctal(text: string): string {
  return text.replace(/\\([0-3][0-7]{2}|.)/g, (_, code) => code[1] ? String.fromCharCode(parseInt(code, 8)) : code);
}

export function isWithin(name: string, zone: string): boolean {
  return name === zone || name.endsWith(`.${zone}`);
}
