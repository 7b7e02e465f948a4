// `deno task test:ship`: builds Davit in each way that it is shipped, and runs the suite on the results.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import config from "../../deno.json" with { type: "json" };
import { SERVICES } from "../../providers/gcp/api/services.ts";
import { CHECKOUT, deno, run as runInCheckout } from "../../tools/build/shell.ts";
import { assert } from "../harness/assert.ts";
import { type Folder, tempFolder } from "../harness/folder.ts";
import { ensureInstalled, installFromCondaForge, run } from "../harness/install.ts";
import { lazyReads, loadChunks } from "./chunks.ts";
import { startRegistry } from "./registry.ts";

const LOOPBACK = "127.0.0.1,localhost";

async function runSuite(root: string) {
  const env = { DAVIT_BIN: join(root, "bin", "davit"), NO_COLOR: "1" };
  const options = { args: ["task", "--quiet", "test:e2e"], cwd: CHECKOUT, env };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  const report = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("");
  assert.ok(success, report);
  console.log(report.match(/^ok \| .*/m)![0]);
}

/** A deployment that imported a package must have left nothing in the build, such as a lock file. */
async function runSuiteLeavingAlone(folder: Folder) {
  const snapshot = () => folder.files().map((path) => `${path} ${Deno.statSync(folder.at(path)).mtime!.getTime()}`);
  const before = snapshot();
  await runSuite(folder.path);
  assert.deepEqual(snapshot(), before);
}

/** As docs/install.md says, with an empty cache, and held to loopback. */
async function installPackage(root: Folder) {
  await using out = await tempFolder();
  await using registry = await startRegistry();
  await deno("task", "package", "--out", out.path);
  await run("tar", ["-xzf", out.at(`davit-${config.version}.tar.gz`), "-C", root.path]);
  await run(Deno.execPath(), [
    ...["install", "--global", "--root", ".", "--name", "davit", `--allow-net=${LOOPBACK}`],
    ...["--allow-read", "--allow-write", "--allow-env", "--allow-run", "--allow-sys"],
    ...["--config", "davit/deno.json", "davit/main.js"],
  ], { cwd: root.path, env: { DENO_DIR: out.at("cache"), NPM_CONFIG_REGISTRY: registry.url } });
  assert.deepEqual(registry.requests, []);
}

/** The repository is made from the working tree, so that work which is not committed is tested too. */
async function installClone(root: Folder) {
  await using place = await tempFolder();
  const [origin, clone] = [place.at("origin.git"), place.at("clone")];
  const git = (...args: string[]) => runInCheckout("git", [`--git-dir=${origin}`, `--work-tree=${CHECKOUT}`, ...args]);
  await run("git", ["init", "--bare", origin]);
  await git("add", ".");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "-nm", "Test");
  await run("git", ["clone", pathToFileURL(origin).href, clone]);
  await run(Deno.execPath(), ["task", "install", "--root", root.path, "--allow-net", LOOPBACK], { cwd: clone });
  assert.equal(await run("git", ["status", "--porcelain", "--ignored"], { cwd: clone }), "");
}

async function checkChunks(build: string) {
  const googleClients = new Set((await loadChunks(build)).filter((path) => path.includes("_client-")));
  assert.equal(googleClients.size, Object.keys(SERVICES).length);
  const reads = await lazyReads(build);
  for (const name of ["getDefaultRoleAssumer", "SSOOIDCClient", "SigninClient", "EC2Client"]) {
    assert.ok(reads.some((each) => each.name === name), `the scan has missed ${name}`);
  }
  assert.deepEqual(reads.filter(({ found }) => !found), []);
}

/** Deno stands in for the runtime that it would download. What comes of that is no Davit, and is thrown away. */
async function payloadOf(build: string) {
  await using out = await tempFolder();
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["task", "--quiet", "compile", "--from", build, "--out", out.path],
    cwd: CHECKOUT,
    env: { DENORT_BIN: Deno.execPath() },
  }).output();
  const report = new TextDecoder().decode(stderr);
  assert.ok(success, report);
  return report;
}

async function lintWorkflows() {
  const tools = await ensureInstalled("actionlint", {
    micromamba: (folder) => installFromCondaForge(folder, ["actionlint", "shellcheck"]),
  }, "It needs micromamba, and a way to reach conda-forge.");
  await using folder = await tempFolder();
  const manual = await Deno.readTextFile(join(CHECKOUT, "docs", "ci.md"));
  const recipes = Array.from(manual.matchAll(/^```yaml\n(.*?)^```/gms), ([, recipe]) => recipe);
  assert.ok(recipes.length > 0);
  for (const [i, recipe] of recipes.entries()) await Deno.writeTextFile(folder.at(`recipe-${i}.yml`), recipe);
  const own = join(CHECKOUT, ".github", "workflows");
  const workflows = [...Deno.readDirSync(own)].map(({ name }) => join(own, name));
  const shellcheck = `-shellcheck=${join(tools, "bin", "shellcheck")}`;
  await run(join(tools, "bin", "actionlint"), [shellcheck, ...workflows, ...folder.files()], { cwd: folder.path });
}

Deno.test("shipping", async (t) => {
  await using packaged = await tempFolder();
  await using installed = await tempFolder();
  // The two ways run side by side, as each spends much of its time waiting.
  const step = (name: string, fn: () => Promise<void>) =>
    t.step({ name, fn, sanitizeOps: false, sanitizeResources: false, sanitizeExit: false });

  async function fromPackage() {
    if (!await step("the package installs", () => installPackage(packaged))) return;
    await step("each lazy chunk loads, and exports what its importer reads", () => checkChunks(packaged.at("davit")));
    await step("the package passes the suite", () => runSuiteLeavingAlone(packaged));
    await step("the binary's payload has every module, and is under 25 MB", async () => {
      const report = await payloadOf(packaged.at("davit"));
      for (const name of ["main.js", "mod.js", "lib", "providers", "types"]) {
        assert.ok(report.includes(name), `${name} is missing:\n${report}`);
      }
      const [line, megabytes] = report.match(/^Files: ([\d.]+)MB$/m) ?? assert.fail(report);
      assert.ok(Number(megabytes) < 25, line);
      console.log(line);
    });
  }

  async function fromClone() {
    if (!await step("a fresh clone installs", () => installClone(installed))) return;
    await step("the installed command passes the suite, with the clone gone", () => runSuiteLeavingAlone(installed));
  }

  await Promise.all([fromPackage(), fromClone(), step("the workflows pass actionlint", lintWorkflows)]);
});
