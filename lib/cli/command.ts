/** What Davit's own commands are given, beyond what a plugin's are. */
import type { Builtins } from "../runtime/types.ts";
import type { Site } from "../site/site.ts";
import type { BucketKinds } from "../state/bucket/bucket.ts";
import type { Output } from "./output.ts";
import type { Command, CommandContext, ImporterEntry, Need, Plugin, RequestFlag } from "./plugin.ts";
import type { NumberFormats } from "./render/values.ts";
import type { System } from "./system.ts";

export interface CoreCommand extends Command<CliContext> {
  /** It takes the flags that plugins add. */
  readonly takesRequests?: boolean;
}

export interface CliContext extends CommandContext {
  readonly program: Program;
  readonly command: CoreCommand;
  readonly system: System;
  readonly out: Output;
  open(need?: Need, defaults?: { readonly stage?: string }): Promise<Site>;
}

export interface BuiltinProviders {
  /** The built-in providers' modules, so that records can be handled after their code is gone. */
  readonly builtins: Builtins;
  /** The object stores that can hold state. */
  readonly buckets: BucketKinds;
  readonly plugins: readonly Plugin[];
  /** For `davit init`: the text of a deployment with the given name. The first is the default. */
  readonly templates: Readonly<Record<string, (name: string) => string>>;
  readonly formats: NumberFormats;
}

export interface Program extends Omit<BuiltinProviders, "plugins"> {
  readonly commands: readonly CoreCommand[];
  readonly importers: readonly ImporterEntry[];
  readonly requestFlags: readonly RequestFlag[];
  /** The URL of the deployment, if it runs itself. */
  readonly script?: string;
}

export const EXIT = { done: 0, failed: 1, pending: 2, refused: 3, locked: 4, interrupted: 130 } as const;
