/** What is on the test servers, as props. It shares no code with the provider, which is what it checks. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type ReadBack, trace } from "davit/testing";
import type { Server } from "../../harness/ssh/mod.ts";
import { listing } from "./support.ts";

type Servers = { first: Server; second: Server; options: { root: string } };

/** For a resource on a host. `look` gets its server, and its `path` there. */
export function onServer(look: (server: Server, path: string) => object): ReadBack<Servers> {
  return ({ first, second }, _id, { props: { route, path = "" } }) => {
    const server = [first, second].find(({ port }) => port === (route as { port: number }).port)!;
    const place = join(server.home, path as string);
    return { host: trace(server.port), path: existsSync(place) && path, ...look(server, place) };
  };
}

const sha256 = (path: string) => createHash("sha256").update(Deno.readFileSync(path)).digest("hex");
const modeOf = (path: string) => Deno.statSync(path).mode! & 0o7777;

function ownership(...paths: string[]) {
  const common = (key: "uid" | "gid") => [...new Set(paths.map((path) => Deno.statSync(path)[key]))].join();
  return { owner: common("uid"), group: common("gid") };
}

function manifest(folder: string) {
  return Object.fromEntries(
    listing(folder).map((name) => {
      const path = join(folder, name);
      return name.endsWith("/") ? [name.slice(0, -1), "folder"] : [name, `${modeOf(path).toString(8)} ${sha256(path)}`];
    }),
  );
}

const within = (folder: string) => listing(folder).map((name) => join(folder, name));

export const file = onServer((_, path) => ({ sha256: sha256(path), mode: modeOf(path), ...ownership(path) }));
export const directory = onServer((_, path) => ({ files: manifest(path), ...ownership(...within(path)) }));
export const reboot = onServer(({ bootId }) => ({ triggers: trace(bootId) }));

/** A script that notes in `~/out` what it was run with. */
export const NOTE = 'printf "%s\\n" "$WORD" "$(pwd -P)" $$ "$DAVIT_RELEASE" > ~/out';

function lastRun({ home }: Server) {
  const [WORD, cwd, pid, release] = Deno.readTextFileSync(join(home, "out")).split("\n");
  return { environment: { WORD }, cwd: relative(Deno.realPathSync(home), cwd), run: trace(pid), release };
}

export const command = onServer((server) => {
  const { environment, cwd, run } = lastRun(server);
  return { environment, cwd, run, triggers: run, sudo: server.calls.some((call) => call.startsWith("sudo")) };
});

const currentIn = (path: string) => basename(Deno.readLinkSync(join(path, "current")));

export const releaseHost = onServer((server, path) => {
  const { environment, run, release } = lastRun(server);
  return { environment, activate: run, triggers: run, release: currentIn(path) === release && release };
});

export const releaseUpload = onServer((_, path) => ({
  release: currentIn(path),
  ...ownership(...within(join(path, "current"))),
}));

/** What every host that has been activated, and not deactivated, agrees on. */
export const release: ReadBack<Servers> = ({ first, second, options: { root } }, _id, { props: { path } }) => {
  const serving = [first, second].filter(({ home }) => existsSync(join(home, "out")));
  const folders = serving.map(({ home }) => join(home, path as string));
  const isServed = (source: string) =>
    folders.every((folder) => isDeepStrictEqual(manifest(join(folder, "current")), manifest(join(root, source))));
  const stored = readdirSync(join(folders[0], "releases"));
  return {
    hosts: trace(serving.map(({ port }) => port)),
    source: readdirSync(root).find(isServed),
    release: [...new Set(folders.map(currentIn))].join(),
    keep: trace(stored.sort()),
  };
};
