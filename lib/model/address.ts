/** An address is `provider.type.name`. A part that a resource expands into adds `[key]`. */

export const NAME: RegExp = /^[\p{L}\p{N}_/-]+$/u;
export const NAME_RULE = 'A name holds letters, digits, "-", "_" and "/".';

/** Whether `address` is `whole` itself or one of its parts. */
export function isWithin(address: string, whole: string): boolean {
  return address === whole || address.startsWith(`${whole}[`);
}

/** The address of the resource that the user declared. */
export function wholeOf(address: string): string {
  return address.split("[", 1)[0];
}

/** What follows the type in an address. */
export function nameOf(address: string): string {
  return address.replace(/^[^.]*\.[^.]*\./, "");
}

/** The path of the scope that an address lies in, such as `core/edge`. It is empty at the top, and for a look-up. */
export function scopeOf(address: string): string {
  const whole = wholeOf(address);
  return whole.includes("(") ? "" : nameOf(whole).split("/").slice(0, -1).join("/");
}

/** Sorted with the top level first, and each scope directly before the scopes inside it. */
export function groupByScope<T extends { readonly address: string }>(items: readonly T[]): [string, T[]][] {
  const rank = (path: string): string => path.replaceAll("/", "\0");
  return [...Map.groupBy(items, ({ address }) => scopeOf(address))].sort(([a], [b]) => rank(a) < rank(b) ? -1 : 1);
}

/** Matches addresses against globs in which `*` is anything. A resource's parts match with it. */
export function matcher(globs: readonly string[]): (address: string) => boolean {
  if (globs.length === 0) return () => false;
  const choices = globs.map((glob) => glob.split("*").map(RegExp.escape).join(".*"));
  const pattern = new RegExp(`^(?:${choices.join("|")})(?:\\[.*)?$`);
  return (address) => pattern.test(address);
}
