// One web service whose objects take minutes to be ready, on a clock that runs fast.
import { type Clock, deployment, open, scope } from "davit";
import * as aws from "davit/aws";
import { systemClock } from "../../../lib/calls/clock.ts";
import { assert } from "../../harness/assert.ts";
import { type Kind, startAws } from "../../harness/aws/mod.ts";
import { startWorkspace } from "../../harness/cli.ts";
import { seconds, table, times, whole } from "../format.ts";
import { LATENCY } from "../life.ts";
import type { Part } from "../part.ts";
import { atMost } from "../targets.ts";
import { webService } from "../workload/services.ts";
import { ASSETS, services } from "../workloads.ts";

/** Seconds until an object is ready. A certificate's count from when its DNS record is in the zone. */
const WAITS = {
  "vpc": 2,
  "subnet": 2,
  "instance": 30,
  "route53:change": 45,
  "natgateway": 100,
  "acm:certificate": 150,
  "load-balancer": 180,
  "rds:instance": 360,
} satisfies Partial<Record<Kind, number>>;

/** The waits that the deployment's references put in a row. The server's role reads the database's URL. */
const CHAINS: (keyof typeof WAITS)[][] = [
  ["vpc", "subnet", "rds:instance", "instance"],
  ["vpc", "subnet", "load-balancer", "route53:change"],
  ["vpc", "subnet", "natgateway"],
  ["acm:certificate"],
];

const LONGEST_CHAIN = Math.max(...CHAINS.map((chain) => chain.reduce((sum, kind) => sum + WAITS[kind], 0)));

const code = deployment({ name: "bench" }, () => ({
  service: scope("shop", () => {
    const { vpc, subnets: [outer, inner] } = webService("shop");
    const exits = [
      { name: "outer", subnet: outer, target: aws.internetGateway("main", { vpc }) },
      { name: "inner", subnet: inner, target: aws.natGateway("main", { subnet: outer }) },
    ];
    for (const { name, subnet, target } of exits) {
      const routeTable = aws.routeTable(name, { vpc });
      aws.route(name, { routeTable, destination: "0.0.0.0/0", target });
      aws.routeTableAssociation(name, { subnet, routeTable });
    }
    return vpc;
  }),
}));

/** Times are on the fast clock. */
interface Figures {
  clockSpeed: number;
  longestChain: number;
  seconds: number;
  calls: number;
}

export const waits: Part<Figures> = {
  async measure({ clockSpeed }) {
    const clock = fastClock(clockSpeed);
    await using cloud = await startAws();
    await using workspace = await startWorkspace(ASSETS);
    const env = { ...cloud.env, XDG_CONFIG_HOME: workspace.home.path };
    await using site = await open(code, { root: workspace.folder.path, env, clock });
    const plan = await site.plan();

    const durations = Object.fromEntries(Object.entries(WAITS).map(([kind, wait]) => [kind, wait * 1000]));
    cloud.faults.pendingFor(durations, clock.now);
    cloud.faults.latency(LATENCY / clockSpeed);
    cloud.calls.length = 0;
    const startedAt = clock.now();
    const elapsed = (): number => (clock.now() - startedAt) / 1000;
    await site.apply(plan, {
      onEvent(event): void {
        if (event.type === "step-done") console.error(`  ${seconds(elapsed())}: ${event.does} ${event.address}`);
      },
    });
    const figures = { clockSpeed, longestChain: LONGEST_CHAIN, seconds: elapsed(), calls: cloud.calls.length };

    assert.ok(figures.seconds >= LONGEST_CHAIN, "The apply ended before its longest chain of waits could have.");
    await services(1).verify(cloud);
    assert.deepEqual((await site.plan()).changes, []);
    return figures;
  },

  describe({ clockSpeed, longestChain, seconds: taken, calls }) {
    const row = [seconds(taken), seconds(longestChain), times(taken / longestChain), whole(calls)];
    const head = ["Apply", "Longest chain of waits", "Ratio", "API calls"];
    return `${table(head, [row])}\n\nThe figures are for one run, on a clock that runs ${clockSpeed} times as fast.`;
  },

  targets: (it) => [atMost("Apply: time against the longest chain", 1.1, times, it.seconds / it.longestChain)],
};

function fastClock(speed: number): Clock {
  const [epoch, start] = [Date.now(), performance.now()];
  return {
    now: () => epoch + Math.round((performance.now() - start) * speed),
    // Timers round down, and a poll that woke early would look twice.
    sleep: (ms, signal) => systemClock.sleep(Math.ceil(ms / speed), signal),
    random: systemClock.random,
  };
}
