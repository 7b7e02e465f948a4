/** How an apply ended. */
import type { Summary } from "../../apply/events.ts";
import { formatDuration } from "../../util/duration.ts";
import { table } from "../columns.ts";
import { count, type Line, styled } from "../text.ts";

const MOST_SKIPPED = 20;

export function renderSummary({ result, ms, done, failed, skipped, states }: Summary, verbose: boolean): Line[] {
  const time = formatDuration(ms);
  const tally = `${count(done.length, "step")} done, ${failed.length} failed, ${skipped.length} skipped.`;
  const headline = {
    done: [
      styled("green", "Done: "),
      done.length > 0 ? `${count(done.length, "step")} in ${time}.` : "state is updated.",
    ],
    failed: [styled("red", `Failed after ${time}: `), tally],
    interrupted: [styled("yellow", `Interrupted after ${time}: `), tally],
  }[result];
  const shown = verbose ? skipped : skipped.slice(0, MOST_SKIPPED);
  return [
    "",
    headline,
    ...table([
      ...failed.map(({ does, address }) => [styled("red", "failed"), `${does} ${address}`]),
      ...shown.map((
        { does, address, reason },
      ) => [styled("yellow", "skipped"), `${does} ${address}`, styled("dim", reason)]),
    ], "    "),
    ...shown.length < skipped.length ? [styled("dim", `    … ${skipped.length - shown.length} more skipped`)] : [],
    ...table(states.map(({ address, state }) => [address, state]), "    "),
  ];
}
