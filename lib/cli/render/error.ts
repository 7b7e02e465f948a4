/** A failure as the user reads it: one short line for each problem. */
import { abridge, formatProblem, isDavitError, messageOf, type Problem } from "../../util/errors.ts";
import { shorten } from "../files.ts";
import { hanging, type Line, styled, withoutColour } from "../text.ts";

export function renderError(error: unknown, cwd: string, verbose: boolean): Line[] {
  const { problems, kind } = isDavitError(error) ? error : {
    problems: [{ message: `${messageOf(error)}${verbose ? "" : " (--verbose shows where)"}` }],
    kind: "failed",
  };
  const label = styled("red", kind === "refused" ? "Refused: " : "Error: ");
  const lines = (verbose ? problems : abridge(problems)).flatMap((problem: Problem) =>
    hanging(kind === "interrupted" && !problem.address ? "" : label, describeProblem(problem, cwd))
  );
  return verbose ? [...lines, ...traceOf(error).map((line) => styled("dim", line))] : lines;
}

export function describeProblem(problem: Problem, cwd: string): string {
  return formatProblem({ ...problem, site: problem.site && shorten(problem.site, cwd) });
}

function traceOf(error: unknown): string[] {
  const chain = new Set<unknown>();
  for (let at = error; at !== undefined && !chain.has(at); at = (at as Error | null)?.cause) chain.add(at);
  return [...chain].flatMap((each, i) => {
    const text = each instanceof Error ? each.stack ?? each.message : String(each);
    return withoutColour(`${i > 0 ? "Caused by: " : ""}${text}`).split("\n");
  });
}
