/**
 * How a provider adds commands and flags to `davit`.
 *
 * A `Command` is plain data, from which parsing, `--help` and completions all follow. Keep its work in a module of its
 * own, behind `load`, so that other commands do not pay for it.
 *
 * @module
 */
import type { Importer } from "../import/importer.ts";
import type { Permission } from "../plan/plan.ts";
import type { Selection } from "../plan/selection.ts";
import type { Site } from "../site/site.ts";
import type { Output } from "./output.ts";

export interface Plugin {
  readonly commands?: readonly Command[];
  /** Added to `plan`, `apply` and `graph`. */
  readonly flags?: readonly RequestFlag[];
  readonly importers?: readonly ImporterEntry[];
}

/** Lets `davit import` write the code for a provider's objects. */
export interface ImporterEntry {
  /** The provider's name. */
  readonly name: string;
  /** The help for `davit import NAME ID…`. Without it, there is no such command. */
  readonly ids?: Pick<Command, "summary" | "details" | "example">;
  load(): Promise<Importer> | Importer;
}

export interface Command<Context = CommandContext> {
  /** One word, or two as in "state move". */
  readonly name: string;
  /** One sentence. */
  readonly summary: string;
  /** More for the command's own `--help`. */
  readonly details?: string;
  /**
   * The usage, which is also checked: `"NAME"` is one word, `"[NAME]"` at most one, `"NAME…"` at least one.
   * `"[FILE]"` is the deployment file, like `-f`.
   */
  readonly operands?: readonly string[];
  /** Names what follows `--`, in brackets if it is optional. Without it, those words are operands. */
  readonly rest?: string;
  /** The words that its operand may be. */
  readonly choices?: readonly string[];
  readonly flags?: readonly Flag[];
  /** The parts of its context that it uses. Each adds its flags, such as `--yes` for `confirm`. */
  readonly uses?: readonly ("confirm" | "lock" | "rollOut" | "json")[];
  /** It opens no deployment, so it takes no `--stage`, `--state` and the like. */
  readonly standalone?: boolean;
  /** A whole command line. */
  readonly example: string;
  load(): Promise<CommandBody<Context>> | CommandBody<Context>;
}

/** Returns the exit code, or nothing for 0. A `DavitError` is shown, and its kind gives the code. */
export type CommandBody<Context> = (context: Context) => Promise<number | void> | number | void;

export interface Flag {
  /** Without the dashes. */
  readonly name: string;
  readonly short?: string;
  /** Names its value. Without it, the flag is a switch. */
  readonly value?: string;
  /** The value may be left out, so it is given as `--flag=VALUE`. */
  readonly optional?: boolean;
  readonly repeats?: boolean;
  readonly choices?: readonly string[];
  readonly help: string;
}

/** A switch that passes a request to the types of the resources that `--target` selects. */
export interface RequestFlag extends Pick<Flag, "name" | "help"> {
  readonly request: string;
  /** The globs that it goes to when there is no `--target`. */
  readonly targets: readonly string[];
  /** The permissions that it implies, so that `--yes` needs no `--allow-…` for them. */
  readonly allow?: readonly Permission[];
}

export interface Flags {
  has(name: string): boolean;
  value(name: string): string | undefined;
  /** In the order given. An optional value that was left out is "". */
  values(name: string): readonly string[];
}

/**
 * - `code`: the deployment file has to load.
 * - `state`: state alone will do, if it is certain which state is meant.
 * - `database`: the same, and that state may be empty or damaged.
 */
export type Need = "code" | "state" | "database";

export interface CommandContext {
  readonly operands: readonly string[];
  /** The words after `--`, untouched. */
  readonly rest: readonly string[];
  readonly flags: Flags;
  readonly cwd: string;
  readonly out: Pick<Output, "print" | "note" | "warn" | "json">;
  /** Aborted by the first Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
  /** Loads the deployment and opens its site, once. It is closed when the command ends. Default: `"state"`. */
  open(need?: Need): Promise<Site>;
  /** Takes the site's lock until the result is disposed. */
  lock(): Promise<AsyncDisposable>;
  /** Returns if `--yes` was given or the user agrees. Otherwise, as without a terminal, it refuses. */
  confirm(question: string): Promise<void>;
  /** Locks, plans, shows the plan, asks, and applies it with progress. */
  rollOut(rollout?: Rollout): Promise<void>;
}

export interface Rollout {
  /** Default: what `--target`, `--exclude` and `--replace` say. */
  readonly selection?: Selection;
  /** The permissions that the command implies, so that `--yes` needs no `--allow-…` for them. */
  readonly allow?: readonly Permission[];
  /** Default: "Apply this plan?" */
  readonly question?: string;
}
