/**
 * Before Davit changes a package, an account or a service, it notes the earlier state on the machine, in
 * /var/lib/davit. The note survives a kill, a rename and the loss of state, and other deployments can see it.
 */
import { DavitError, type Intent, type Live, type Mark } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { probe } from "../remote/probe.ts";
import { type Job, type Place, runScript } from "../remote/run.ts";
import { quote } from "../remote/shell.ts";

/** The props of a type that needs root. */
export interface OnSystem {
  readonly host: string;
  readonly route: Place["route"];
  readonly sudo?: boolean;
}

/** The note of something that one resource owns. */
export interface Note<Before> {
  readonly mark: Mark;
  /** Left out if Davit made it. */
  readonly before?: Before;
  /** A delete was begun. */
  readonly isLeaving?: boolean;
}

/** What `read` returns for a missing object. After an interrupted delete it is broken, so that the note is removed. */
export function absent(note: Note<unknown> | undefined): Live<object, never> | undefined {
  return note?.isLeaving ? { props: {}, broken: "its delete was interrupted" } : undefined;
}

/** DAVIT_ROOT is set only on test hosts, which must not write outside their own folder. */
const PRELUDE = `set -e
export LC_ALL=C
root=\${DAVIT_ROOT-}
notes=$root/var/lib/davit`;

function asRoot({ route, sudo }: OnSystem): Place {
  return { route, sudo: sudo ?? route?.user !== "root" };
}

/** Runs a read-only script as root, in one command with the host's other reads. */
export async function look(ctx: SshContext, system: OnSystem, script: string): Promise<string> {
  const { code, output } = await probe(ctx, asRoot(system), `${PRELUDE}\n${script}`);
  if (code === 0) return output;
  throw new DavitError(`Cannot read: ${output.split("\0").at(-1)!.trim() || `exit code ${code}`}`);
}

/** Like `look`, for several scripts that share their variables. Resolves to what each printed. */
export async function lookAtEach(ctx: SshContext, system: OnSystem, scripts: readonly string[]): Promise<string[]> {
  return (await look(ctx, system, scripts.join("\nprintf '\\0'\n"))).split("\0");
}

/** Runs a script as root. It stops at the first failure, and must be safe to run again. */
export function change(
  ctx: SshContext,
  system: OnSystem,
  name: string,
  script: string,
  more: Pick<Job, "log" | "quiet" | "timeout"> = {},
): Promise<string> {
  const job = { name, kind: "idempotent", script: `${PRELUDE}\nexec </dev/null\n${script}`, ...more } as const;
  return runScript(ctx, asRoot(system), job);
}

/** Script text that prints a note as a line of JSON, or with `*` all whose names begin so. */
export function printing(name: string, rest: "" | "*" = ""): string {
  return `set --
[ ! -d "$notes" ] || [ -x "$notes" ] || { echo "$notes: Permission denied. It needs root." >&2; exit 1; }
for note in "$notes"/${quote(name)}${rest}; do [ ! -f "$note" ] || set -- "$@" "$note"; done
cat "$@" /dev/null`;
}

export function parseNotes<T>(printed: string): T[] {
  return printed.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

/** Script text that writes a note whole. Another step may remove the empty folder in between, hence the tries. */
export function noting(name: string, note: object): string {
  return `for try in 1 2 3; do
  [ -d "$notes" ] || mkdir -p -m 700 "$notes"
  ! printf '%s\\n' ${quote(JSON.stringify(note))} >"$notes/.new.$$" || break
done
mv -f "$notes/.new.$$" "$notes"/${quote(name)}`;
}

export function forgetting(names: readonly string[]): string {
  return `rm -f ${names.map((name) => `"$notes"/${quote(name)}`).join(" ")}\nrmdir "$notes" 2>/dev/null || :`;
}

/** For `find`: the note is written before anything is changed, and holds the token of that create. */
export function madeBy({ token }: Intent<unknown>, note: Note<unknown> | undefined, id: string): string[] {
  return note?.mark.token === token ? [id] : [];
}

export function idOf({ host, name }: { readonly host: string; readonly name: string }): string {
  return `${host}:${name}`;
}

/** A command line whose words all stay text. */
export function line(...words: readonly (string | number)[]): string {
  return words.map((word) => quote(String(word))).join(" ");
}
