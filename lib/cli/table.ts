/** Davit's own commands. */
import type { CoreCommand } from "./command.ts";
import {
  ALLOW_FLAGS,
  JSON_OUTPUT,
  LOCK_TIMEOUT,
  ROLLOUT_FLAGS,
  SCOPE_FLAGS,
  SELECTION_FLAGS,
  SHOW_SECRETS,
  YES,
} from "./flags.ts";
import type { Flag } from "./plugin.ts";

function format(...choices: string[]): Flag {
  return { name: "format", value: "FORMAT", choices, help: `Default: ${choices[0]}.` };
}

const DEPLOYMENT_COMMANDS: readonly CoreCommand[] = [
  {
    name: "plan",
    summary: "Show what would change, and why.",
    details: "It reads the real objects, writes no state and needs no lock.",
    operands: ["[FILE]"],
    flags: [
      { name: "out", value: "FILE", help: "Save the plan for `apply --plan`." },
      { name: "detailed-exitcode", help: "Exit with 2 if changes are pending." },
      format("text", "markdown"),
      { name: "destroy", help: "Plan what `destroy` would do." },
      ...SELECTION_FLAGS,
      JSON_OUTPUT,
    ],
    takesRequests: true,
    example: "davit plan --stage prod --out prod.plan",
    load: async () => (await import("./commands/plan.ts")).plan,
  },
  {
    name: "apply",
    summary: "Show the plan, ask, and run it.",
    details: "With --yes, a plan that replaces, deletes or restarts something is refused whole unless allowed.",
    operands: ["[FILE]"],
    flags: [
      { name: "plan", value: "FILE", help: "Run a saved plan, with its stage and variables, if it still holds." },
      ...ROLLOUT_FLAGS,
      ...ALLOW_FLAGS,
      ...SELECTION_FLAGS,
    ],
    takesRequests: true,
    example: "davit apply --yes --allow-delete='*.old'",
    load: async () => (await import("./commands/apply.ts")).apply,
  },
  {
    name: "destroy",
    summary: "Delete all that the deployment owns.",
    details: "If the file is gone or no longer loads, it works from state alone.",
    operands: ["[FILE]"],
    flags: [...ROLLOUT_FLAGS, ...SCOPE_FLAGS],
    example: "davit destroy --stage preview-42 --yes",
    load: async () => (await import("./commands/apply.ts")).destroy,
  },
  {
    name: "check",
    summary: "Report what changed outside Davit.",
    details: "It exits with 2 if anything did. It settles interrupted work in state, and changes no object.",
    operands: ["[FILE]"],
    flags: [...SCOPE_FLAGS, JSON_OUTPUT],
    example: "davit check --stage prod",
    load: async () => (await import("./commands/check.ts")).check,
  },
  {
    name: "output",
    summary: "Print the outputs, or the bare value of one.",
    operands: ["[NAME]"],
    flags: [SHOW_SECRETS, JSON_OUTPUT],
    example: "davit output vpcId",
    load: async () => (await import("./commands/output.ts")).output,
  },
  {
    name: "list",
    summary: "List the resources in state.",
    flags: [JSON_OUTPUT],
    example: "davit list --stage prod",
    load: async () => (await import("./commands/list.ts")).list,
  },
  {
    name: "show",
    summary: "Show one resource as state holds it.",
    operands: ["ADDRESS"],
    flags: [SHOW_SECRETS, JSON_OUTPUT],
    example: "davit show acme.network.main",
    load: async () => (await import("./commands/show.ts")).show,
  },
  {
    name: "history show",
    summary: "Show one run's changes, with their values before and after.",
    details: "RUN is an id that `davit history` lists, or last.",
    operands: ["RUN"],
    flags: [JSON_OUTPUT],
    example: "davit history show last",
    load: async () => (await import("./commands/history.ts")).show,
  },
  {
    name: "history",
    summary: "Show who ran what, when, and with what result.",
    flags: [
      { name: "limit", value: "N", help: "Only the newest N runs." },
      { name: "target", value: "GLOB", repeats: true, help: "Only the runs that changed these resources." },
      JSON_OUTPUT,
    ],
    example: "davit history --limit 5 --verbose",
    load: async () => (await import("./commands/history.ts")).history,
  },
  {
    name: "graph",
    summary: "Draw the resources, coloured by planned change.",
    operands: ["[FILE]"],
    flags: [
      format("mermaid", "dot", "html"),
      { name: "no-plan", help: "Draw the code alone. It needs no credentials." },
      ...SELECTION_FLAGS,
      JSON_OUTPUT,
    ],
    takesRequests: true,
    example: "davit graph --format dot | dot -Tsvg > graph.svg",
    load: async () => (await import("./commands/graph.ts")).graph,
  },
  {
    name: "state export",
    summary: "Write all of the state as JSON. Secrets stay encrypted.",
    flags: [{ name: "out", value: "FILE", help: "Write a private file instead of stdout." }, JSON_OUTPUT],
    example: "davit state export > backup.json",
    load: async () => (await import("./commands/state.ts")).exportState,
  },
  {
    name: "state import",
    summary: "Replace the state with an export, whole or not at all.",
    details: "Without EXPORT, or with -, it reads stdin.",
    operands: ["[EXPORT]"],
    flags: [
      { name: "force", help: "Replace state that is not empty, or take another deployment's export." },
      LOCK_TIMEOUT,
      JSON_OUTPUT,
    ],
    example: "davit state import backup.json --state https://kv.example.com",
    load: async () => (await import("./commands/state.ts")).importState,
  },
  {
    name: "state recover",
    summary: "Rebuild lost records from the marks in the cloud and the code.",
    details: "It shows what it found and asks. It changes no object.",
    flags: [YES, LOCK_TIMEOUT, JSON_OUTPUT],
    example: "davit state recover --stage prod",
    load: async () => (await import("./commands/recover.ts")).recover,
  },
  {
    name: "state rekey",
    summary: "Encrypt all secrets under a new key, and list those that the old key exposed.",
    details: "The new key is DAVIT_NEW_SECRET_KEY, or else a new one in your key file. No object changes.",
    flags: [LOCK_TIMEOUT, JSON_OUTPUT],
    example: "davit state rekey --stage prod",
    load: async () => (await import("./commands/state.ts")).rekey,
  },
  {
    name: "state move",
    summary: "Rename a resource in state. No object changes.",
    operands: ["FROM", "TO"],
    flags: [LOCK_TIMEOUT, JSON_OUTPUT],
    example: "davit state move acme.network.main acme.network.core",
    load: async () => (await import("./commands/state.ts")).move,
  },
  {
    name: "state forget",
    summary: "Drop resources from state, and leave their objects.",
    operands: ["ADDRESS…"],
    flags: [LOCK_TIMEOUT, JSON_OUTPUT],
    example: "davit state forget acme.server.legacy",
    load: async () => (await import("./commands/state.ts")).forget,
  },
  {
    name: "unlock",
    summary: "Take the lock from whoever has it.",
    details: "A crash never calls for this. A run that is alive stops at its next write.",
    flags: [JSON_OUTPUT],
    example: "davit unlock --stage prod",
    load: async () => (await import("./commands/state.ts")).unlock,
  },
];

/** @param templates The names that `init` offers. The first is its default. */
export function coreCommands(templates: readonly string[]): CoreCommand[] {
  return [...DEPLOYMENT_COMMANDS, {
    name: "init",
    summary: "Start a project that `deno check` and editors understand.",
    details: "It overwrites none of your files. Run it again after a clone or an upgrade, to renew .davit/library.",
    operands: ["[FOLDER]"],
    flags: [{ name: "template", value: "NAME", choices: templates, help: `Default: ${templates[0]}.` }],
    standalone: true,
    example: `davit init infra --template ${templates[0]}`,
    load: async () => (await import("./commands/init.ts")).init,
  }, {
    name: "completions",
    summary: "Print a completion script for bash, zsh or fish.",
    operands: ["SHELL"],
    choices: ["bash", "zsh", "fish"],
    standalone: true,
    example: "source <(davit completions bash)",
    load: async () => (await import("./commands/completions.ts")).completions,
  }];
}
