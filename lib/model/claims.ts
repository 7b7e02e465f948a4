import { type Block, parseCidr } from "../util/cidr.ts";
import { canonical } from "./values.ts";

/** Something that no two objects can hold at once. */
export interface Claim {
  readonly key: string;
  /** What is claimed, for messages: "both need the same …". */
  readonly what: string;
  readonly block?: Block;
  readonly party?: string;
  /** The cloud moves it between objects in one call, so the current holder need not free it first. */
  readonly seized?: true;
  /** It is unique across all of the provider's locations, as a global name is. */
  readonly everywhere?: true;
}

/** A claim on one exact thing, such as a name or a port: `slot("route", table, destination)`. Parts may be unknown. */
export function slot(what: string, ...parts: unknown[]): Claim {
  return { key: canonical([what, ...parts]), what };
}

/** A claim on a block of addresses. It clashes with every overlapping block in the same scope. */
export function range(scope: unknown, cidr: string): Claim {
  const block = typeof cidr === "string" ? parseCidr(cidr) : undefined;
  return { ...slot("range", scope, block?.family ?? cidr), block };
}

/** Claims with the same `party` do not clash. For example, the listeners of one balancer may share a target group. */
export function shared(party: unknown, claim: Claim): Claim {
  return { ...claim, party: canonical(party) };
}

export function describeClash(claim: Claim): string {
  return claim.what === "range" ? "the ranges overlap" : `both need the same ${claim.what}`;
}

/** An index of claims by holder. Ranges are scanned linearly, since clouds allow only a few hundred in a scope. */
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

  /** The holders whose claims clash with these, each with one of the claims that it blocks. */
  clashes(claims: readonly Claim[]): Map<Holder, Claim> {
    const found = new Map<Holder, Claim>();
    for (const claim of claims) {
      for (const [holder, held] of this.#byKey.get(claim.key) ?? []) {
        const takesPrecedence = !found.has(holder) || found.get(holder)!.seized;
        if (takesPrecedence && held.some((other) => clash(other, claim))) found.set(holder, claim);
      }
    }
    return found;
  }
}

function clash({ block: a, party }: Claim, { block: b, party: other }: Claim): boolean {
  return (party === undefined || party !== other) && (!a || !b || (a.first <= b.last && b.first <= a.last));
}
