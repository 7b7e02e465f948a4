/** `movedFrom`: gives records their new addresses before anything is read. */
import { placeOf } from "../model/declaration.ts";
import type { Graph } from "../model/graph.ts";
import type { StoredRecord } from "../state/record.ts";
import { failOn, type Problem } from "../util/errors.ts";

/** The new address for each old one. */
export function findMoves(graph: Graph, records: readonly StoredRecord[]): Map<string, string> {
  const moves = new Map<string, string>();
  const problems: Problem[] = [];
  const moved = [...graph.nodes.values()].filter(({ formerly }) => formerly.length > 0);
  if (moved.length === 0) return moves;
  const types = new Map(records.filter(({ status }) => status !== "abandoned").map((r) => [r.address, r.type]));
  for (const { address, type, formerly, declaration } of moved) {
    const complain = (message: string): unknown =>
      problems.push({ ...placeOf(declaration), prop: "options.movedFrom", message });
    for (const old of formerly.filter((each) => graph.nodes.has(each))) {
      complain(
        old === address
          ? "That is the name that it has now. If it moved into this scope, give the whole address that it had."
          : `${old} is still declared, so it is not clear which of the two keeps the object. Rename that one too.`,
      );
    }
    const [from, rival] = types.has(address) ? [] : formerly.filter((old) => types.has(old));
    if (from === undefined) continue;
    if (rival) complain(`State holds both ${from} and ${rival}. Name only the one that is to be kept.`);
    else if (types.get(from) !== type.name) complain(`${from} is of the type ${types.get(from)}. A move only renames.`);
    else if (moves.has(from)) complain(`${from} also moves to ${moves.get(from)}. It can only become one of them.`);
    else moves.set(from, address);
  }
  failOn(problems);
  return moves;
}
