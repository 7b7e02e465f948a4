import { type Block, parseCidr } from "../util/cidr.ts";
import { canonical } from "./values.ts";

/** Something that no two objects can hold at once. */
export interface Claim {
  readonly key: string;
  /** What is held, for messages: "both need the same …". */
  readonly what: string;
  readonly block?: Block;
  readonly party?: string;
  /** The cloud hands it over in one call, so it is taken from its holder first, and never freed for it. */
  readonly seized?: true;
  /** It holds in all of the provider's locations, as a globally unique name does. */
  readonly everywhere?: true;
}

/** A name, a port, a path: `slot("route", table, destination)`. Parts may be unknown or undefined. */
export function slot(what: string, ...parts: unknown[]): Claim {
  return { key: canonical([what, ...parts]), what };
}

/** A block of addresses, which clashes with every block in the same scope that overlaps it. */
export function range(scope: unknown, cidr: string): Claim {
  const block = typeof cidr === "string" ? parseCidr(cidr) : undefined;
  return { ...slot("range", scope, block?.family ?? cidr), block };
}

/** Claims of one party do not clash, as the listeners of one balancer may share a target group. */
export function shared(party: unknown, claim: Claim): Claim {
  return { ...claim, party: canonical(party) };
}

export function describeClash(claim: Claim): string {
  return claim.what === "range" ? "the ranges overlap" : `both need the same ${claim.what}`;
}

/** Who holds what. Blocks are scanned within their scope, which clouds keep to a few hundred. */
export class ClaimBook<Holder> {
  readonly #byKey = new Map<string, Map<Holder, Claim[]>>();
  readonly #byHolder = new Map<Holder, readonly Claim[]>();

  set(holder: Holder, claims: readonly Claim[]): void {
    for (const { key } of this.#byHolder.get(holder) ?? []) this.#byKey.get(key)?.delete(holder);
    this.#byHolder.set(holder, claims);
    for (const claim of claims) {
      this.#byKey.getOrInsertComputed(claim.key, () => new Map()).getOrInsertComputed(holder, () => []).push(claim);
    }
  }

  /** The holders that stand in the way of these claims, each with one claim that it blocks. */
  clashes(claims: readonly Claim[]): Map<Holder, Claim> {
    const found = new Map<Holder, Claim>();
    for (const claim of claims) {
      for (const [holder, held] of this.#byKey.get(claim.key) ?? []) {
        const isNews = !found.has(holder) || found.get(holder)!.seized;
        if (isNews && held.some((other) => clash(other, claim))) found.set(holder, claim);
      }
    }
    return found;
  }
}

function clash({ block: a, party }: Claim, { block: b, party: other }: Claim): boolean {
  return (party === undefined || party !== other) && (!a || !b || (a.first <= b.last && b.first <= a.last));
}
