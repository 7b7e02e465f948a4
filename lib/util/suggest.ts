/** ` Did you mean "x"?` for the nearest candidate, or nothing if none is near. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const wanted = typed.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const other = candidate.toLowerCase();
    const sharesStem = Math.min(wanted.length, other.length) > 2 &&
      (other.startsWith(wanted) || wanted.startsWith(other));
    // A resource's name, typed without the type that its address starts with.
    const lacksPrefix = other.endsWith(`.${wanted}`);
    const distance = lacksPrefix ? 0 : Math.min(editDistance(wanted, other), sharesStem ? 2 : Infinity);
    if (distance < bestDistance && distance < typed.length) {
      best = candidate;
      bestDistance = distance;
    }
  }
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(a[i] !== b[j])));
    row = next;
  }
  return row[b.length];
}

/** A list of names for a message, cut short if it is long. */
export function some(names: readonly string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
}
