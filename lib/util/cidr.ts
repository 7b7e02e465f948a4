import { z } from "zod";

/** The addresses of a block, first to last. */
export interface Block {
  readonly family: 4 | 6;
  readonly first: bigint;
  readonly last: bigint;
  /** The block as clouds write it: host bits cleared, IPv6 compressed. */
  readonly text: string;
  readonly hasHostBits: boolean;
}

/** A cache, since each block is parsed for validation, for its normal form and for its claims. */
const known = new Map<string, Block | undefined>();
const MOST_KNOWN = 10_000;

export function parseCidr(text: string): Block | undefined {
  if (known.size >= MOST_KNOWN) known.clear();
  return known.getOrInsertComputed(text, () => readBlock(text));
}

function readBlock(text: string): Block | undefined {
  const [, address, length] = /^([^/%]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const family = address === undefined ? undefined : z.regexes.ipv4.test(address) ? 4 : isIpv6(address) ? 6 : undefined;
  const hostBits = (family === 4 ? 32 : 128) - Number(length);
  if (!family || hostBits < 0) return undefined;
  const given = family === 4 ? address.split(".").reduce((n, part) => n << 8n | BigInt(part), 0n) : readIpv6(address);
  const hosts = (1n << BigInt(hostBits)) - 1n;
  const first = given & ~hosts;
  const network = family === 4
    ? [24n, 16n, 8n, 0n].map((shift) => first >> shift & 255n).join(".")
    : compress(first.toString(16).padStart(32, "0").match(/.{4}/g)!.join(":"));
  return { family, first, last: first | hosts, text: `${network}/${length}`, hasHostBits: first !== given };
}

function isIpv6(address: string): boolean {
  return /^[\da-f:.]+$/i.test(address) && URL.canParse(`http://[${address}]`);
}

function compress(address: string): string {
  return new URL(`http://[${address}]`).hostname.slice(1, -1);
}

function readIpv6(address: string): bigint {
  const [head, tail = []] = compress(address).split("::").map((half) => half ? half.split(":") : []);
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

function blockSchema(example: string, family?: 4 | 6): z.ZodString {
  return z.string().check(({ value, issues }) => {
    const block = parseCidr(value);
    const message = !block || (family && block.family !== family)
      ? `Takes ${family ? `an IPv${family}` : "a"} CIDR block such as "${example}"`
      : block.hasHostBits && `Has host bits set; the block that holds this address is "${block.text}"`;
    if (message) issues.push({ code: "custom", message, input: value });
  }).overwrite((value) => parseCidr(value)?.text ?? value);
}

/** A block of either family, in the form in which clouds report it. */
export const cidr: z.ZodString = blockSchema("10.0.0.0/16");
export const ipv4Cidr: z.ZodString = blockSchema("10.0.0.0/16", 4);
export const ipv6Cidr: z.ZodString = blockSchema("2001:db8::/64", 6);
