/** Kills the real command after each change that it makes, with the change carried out and the reply withheld. */
import { assert } from "../assert.ts";
import { type Cli, startCli } from "../cli.ts";
import { type Aws, type Call, startAws } from "./mod.ts";

/** How long after a withheld change the others of its wave may still arrive. A later one joins the next wave. */
const WAVE = 300;

export interface Sweep {
  readonly files: Record<string, string>;
  /**
   * `"change"` gives each change a kill of its own. It is slow: those that were held back leave intents, and the next
   * run waits out their lag. `"wave"` withholds all the changes that are under way at once, and then kills.
   */
  readonly per: "change" | "wave";
}

/** Records that are ready together share a call, so the number of those calls depends on timing. */
function comparable(actions: string[]): string[] {
  return actions.toSorted().filter((action, i, all) => action !== "ChangeResourceRecordSets" || action !== all[i - 1]);
}

/** Runs the command until it finishes. A request that is sent again after its kill is answered, and is `repeated`. */
async function killUntilDone(cli: Cli, cloud: Aws, command: string, per: Sweep["per"]) {
  const withheld = new Map<string, string>();
  const keyOf = ({ action, params, body }: Call) => JSON.stringify([action, params, body]);
  const isNew = (call: Call) => call.mutating && !withheld.has(keyOf(call));
  const repeated: string[] = [];
  while (true) {
    const earlier = new Set(withheld.keys());
    const child = cli.spawn([command, "--yes"]);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const hook = (call: Call) => {
      withheld.set(keyOf(call), call.action);
      clearTimeout(timer);
      timer = setTimeout(() => child.kill("SIGKILL"), per === "wave" ? WAVE : 0);
    };
    cloud.calls.length = 0;
    cloud.faults.withhold(isNew, { hook, times: per === "wave" ? Infinity : 1 });
    if (per === "change") cloud.faults.fail(isNew, "RequestLimitExceeded", { skip: 1, times: Infinity });
    const { code, stdout, stderr } = await child.result;
    cloud.faults.clear();
    repeated.push(...cloud.calls.filter((call) => earlier.has(keyOf(call))).map(({ action }) => action));
    if (code === 0) return { killedAt: [...withheld.values()], repeated };
    assert.equal(code, 137, stdout + stderr);
    assert.ok(withheld.size < 500, "It keeps making new changes.");
  }
}

/**
 * Applies and destroys under kills, and fails unless that makes the same changes, and leaves the same objects, as runs
 * that are left in peace. Returns the actions that were sent twice.
 */
export async function assertSurvivesKills({ files, per }: Sweep): Promise<string[]> {
  await using reference = await startAws();
  await using calm = await startCli({ files, env: reference.env });
  await using cloud = await startAws();
  await using cli = await startCli({ files, env: cloud.env });
  const kindsIn = async (aws: Aws) => (await aws.inventory()).map((line) => line.split(" ")[0]).sort();

  async function sweep(command: string) {
    reference.calls.length = 0;
    const [{ killedAt, repeated }] = await Promise.all([
      killUntilDone(cli, cloud, command, per),
      calm.ok(command, "--yes"),
    ]);
    const changes = reference.calls.filter(({ mutating }) => mutating).map(({ action }) => action);
    assert.deepEqual(comparable(killedAt), comparable(changes));
    assert.deepEqual(await kindsIn(cloud), await kindsIn(reference));
    return repeated;
  }

  const repeated = await sweep("apply");
  await cli.ok("plan", "--detailed-exitcode");
  repeated.push(...await sweep("destroy"));
  assert.deepEqual([await cloud.inventory(), JSON.parse((await cli.ok("list", "--json")).stdout).resources], [[], []]);
  return repeated;
}
