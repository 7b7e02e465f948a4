import { formatDuration } from "../../util/duration.ts";
import { DavitError } from "../../util/errors.ts";
import type { HistoryEntry } from "../../state/history.ts";
import type { CliContext } from "../command.ts";
import { table } from "../columns.ts";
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
  const entries = await site.history({ limit: limit ? Number(limit) : undefined });
  if (flags.has("json")) return out.json({ history: entries });
  if (entries.length === 0) return out.note([`${site.name} (stage ${site.stage}) has no history.`]);
  out.print(table(entries.map(cellsOf)).flatMap((row, i) => [row, ...detailsOf(entries[i], flags.has("verbose"))]));
}

function cellsOf({ startedAt, endedAt, user, host, command, result, counts }: HistoryEntry): Span[] {
  return [
    startedAt.replace(/\.\d+Z$/, "Z"),
    `${user}@${host}`,
    command,
    styled(STYLES[result], result),
    styled("dim", endedAt ? formatDuration(Date.parse(endedAt) - Date.parse(startedAt)) : ""),
    Object.entries(counts).map(([action, n]) => `${action} ${n}`).join(", ") || "no changes",
  ];
}

function detailsOf({ changes, error }: HistoryEntry, verbose: boolean): Line[] {
  const listed = changes.filter(({ state }) => verbose || state);
  return [
    ...table(listed.map(({ action, address, state = "" }) => [action, address, state]), "    "),
    ...error ? hanging("    ", verbose ? error : error.split("\n")[0]) : [],
  ];
}
