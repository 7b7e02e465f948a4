// The shortest commands, beside those of an earlier commit.
import { startAws } from "../../harness/aws/mod.ts";
import { startCli } from "../../harness/cli.ts";
import type { Build } from "../builds.ts";
import { megabytes, milliseconds, table, times } from "../format.ts";
import { LATENCY } from "../life.ts";
import { type Contender, type Cost, inTurns, measure, prepare, type Sampled } from "../measure.ts";
import type { Part } from "../part.ts";
import { atMost } from "../targets.ts";

/** These times are short, so noise weighs more on them. */
const STARTS_PER_RUN = 5;

const COMMAND_NAMES = {
  version: "`davit --version`",
  file: "`davit plan`, one local file",
  vpc: "`davit plan`, one VPC",
};
type Command = keyof typeof COMMAND_NAMES;
const COMMANDS = Object.keys(COMMAND_NAMES) as Command[];

const FILE = `import { file } from "davit/local";\nexport const a = file("a", { path: "a.txt", content: "a" });\n`;
const VPC = `import { vpc } from "davit/aws";\nexport const a = vpc("a", { cidrBlock: "10.0.0.0/16" });\n`;

type Costs = Record<Command, Cost>;

interface Figures {
  against: string;
  current: Sampled<Costs>;
  earlier: Sampled<Costs>;
}

export const startup: Part<Figures> = {
  async measure({ runs }, builds) {
    const [earlier, current] = [await builds.earlier(), await builds.current()];
    await using stack = new AsyncDisposableStack();

    async function contender({ program }: Build): Promise<Contender<Costs>> {
      const aws = stack.use(await startAws());
      aws.faults.latency(LATENCY);
      const file = stack.use(await startCli({ files: { "deploy.ts": FILE } }));
      const vpc = stack.use(await startCli({ files: { "deploy.ts": VPC }, env: aws.env }));
      for (const cli of [file, vpc]) await prepare(cli, [...program, "apply", "--yes"]);
      const plan = [...program, "plan", "--detailed-exitcode"];
      return {
        runs: runs * STARTS_PER_RUN,
        sample: async () => ({
          version: (await measure(file, [...program, "--version"])).cost,
          file: (await measure(file, plan)).cost,
          vpc: (await measure(vpc, plan)).cost,
        }),
      };
    }

    const sampled = await inTurns({ current: await contender(current), earlier: await contender(earlier) });
    return { against: earlier.commit, ...sampled };
  },

  describe({ against, current, earlier }) {
    const cells = (cost: Cost): string[] => [milliseconds(cost.seconds), megabytes(cost.megabytes)];
    const rows = COMMANDS.map((it) => [COMMAND_NAMES[it], ...cells(current.median[it]), ...cells(earlier.median[it])]);
    const head = ["Command", "Time", "Peak memory", `Time at ${against}`, `Peak memory at ${against}`];
    return `${table(head, rows)}\n\nEach figure is the median of ${current.runs} runs.`;
  },

  targets: ({ against, current, earlier }) =>
    COMMANDS.map((it) =>
      atMost(
        `${COMMAND_NAMES[it]}: against ${against}`,
        1,
        times,
        current.median[it].seconds / earlier.median[it].seconds,
      )
    ),
};
