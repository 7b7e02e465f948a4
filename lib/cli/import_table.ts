/** The commands that write a module from what exists. */
import type { CoreCommand } from "./command.ts";
import type { Flag, ImporterEntry } from "./plugin.ts";

const FLAGS: readonly Flag[] = [
  { name: "out", value: "FILE", help: "Write a file instead of stdout." },
  { name: "keep-text", help: "Write user data, metadata and small files into the module, not as secrets." },
];

export const importTerraform: CoreCommand = {
  name: "import terraform",
  summary: "Print a module that adopts the objects in a Terraform or OpenTofu state file.",
  details:
    "It takes the ids from STATE and the rest from the live objects, and changes nothing. With -, it reads stdin.",
  operands: ["STATE"],
  flags: FLAGS,
  standalone: true,
  example: "davit import terraform terraform.tfstate --out deploy.ts",
  load: async () => (await import("./commands/import.ts")).fromTerraform,
};

export function importCommands(importers: readonly ImporterEntry[]): CoreCommand[] {
  return importers.flatMap((entry): CoreCommand[] =>
    entry.ids
      ? [{
        ...entry.ids,
        name: `import ${entry.name}`,
        operands: ["ID…"],
        flags: FLAGS,
        standalone: true,
        load: async () => (await import("./commands/import.ts")).fromIds(entry),
      }]
      : []
  );
}
