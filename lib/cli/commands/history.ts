import { JSON_VERSION } from "../../plan/plan.ts";
import { shortId } from "../../site/history.ts";
import type { HistoryEntry } from "../../state/history.ts";
import { formatDuration } from "../../util/duration.ts";
import { DavitError } from "../../util/errors.ts";
import { titleOf } from "../../util/title.ts";
import { table } from "../columns.ts";
import type { CliContext } from "../command.ts";
import { selectionOf } from "../options.ts";
import { renderPlan, viewOf } from "../render/plan.ts";
import { hanging, type Line, type Span, type Style, styled } from "../text.ts";
import { openForReading } from "./reading.ts";

const STYLES: Readonly<Record<HistoryEntry["result"], Style>> = {
  running: "cyan",
  done: "green",
  failed: "red",
  interrupted: "yellow",
  killed: "red",
};

export async function history(context: CliContext): Promise<void> {
  const { flags, out } = context;
  const limit = flags.value("limit");
  if (limit && !/^[1-9]\d{0,8}$/.test(limit)) throw new DavitError("--limit takes a whole number, 1 or more.");
  const site = await openForReading(context);
  const { target = [] } = selectionOf(context);
  const entries = await site.history({ limit: limit ? Number(limit) : undefined, target });
  if (flags.has("json")) return out.json({ history: entries });
  if (entries.length === 0) {
    const what = target.length > 0 ? `run that changed ${target.join(" or ")}` : "history";
    return out.note([`${titleOf(site)} has no ${what}.`]);
  }
  const listsAll = flags.has("verbose") || target.length > 0;
  out.print(table(entries.map(cellsOf)).flatMap((row, i) => [row, ...detailsOf(entries[i], listsAll)]));
}

export async function show(context: CliContext): Promise<void> {
  const { flags, out, operands: [id] } = context;
  const site = await openForReading(context);
  const run = await site.showRun(id);
  if (flags.has("json")) return out.json(run);
  const { plan } = run;
  const [heading] = table([cellsOf(run)]);
  if (!plan) return out.print([heading, ...detailsOf(run, true)]);
  const { name, stage, state } = site;
  const shown = { ...plan, name, stage, state, version: JSON_VERSION, serial: 0, steps: [] };
  out.print([
    heading,
    "",
    ...renderPlan(shown, viewOf(context)),
    ...plan.unfinished.length > 0 ? hanging(styled("red", "Not finished: "), plan.unfinished.join(", ")) : [],
    ...detailsOf(run, false),
  ]);
}

function cellsOf({ id, startedAt, endedAt, user, host, command, result, counts, commit, dirty }: HistoryEntry): Span[] {
  return [
    styled("dim", shortId(id)),
    startedAt.replace(/\.\d+Z$/, "Z"),
    `${user}@${host}`,
    command,
    styled(STYLES[result], result),
    styled("dim", endedAt ? formatDuration(Date.parse(endedAt) - Date.parse(startedAt)) : ""),
    Object.entries(counts).map(([action, n]) => `${action} ${n}`).join(", ") || "no changes",
    styled("dim", commit ? `commit ${commit.slice(0, 7)}${dirty ? " (dirty)" : ""}` : ""),
  ];
}

function detailsOf({ changes, error }: HistoryEntry, verbose: boolean): Line[] {
  const listed = changes.filter(({ state }) => verbose || state);
  return [
    ...table(listed.map(({ action, address, state = "" }) => [action, address, state]), "    "),
    ...error ? hanging("    ", verbose ? error : error.split("\n")[0]) : [],
  ];
}
