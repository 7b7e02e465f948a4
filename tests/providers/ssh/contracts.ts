import * as ssh from "davit/ssh";
import { type Contract, contract } from "davit/testing";
import { tempFolder } from "../../harness/folder.ts";
import { startServer } from "../../harness/ssh/mod.ts";
import { briskClock, hostFor, listing, writeTree } from "./support.ts";

/** Two servers, and a local folder with the sources `one` and `two`. The inventory is the files in both homes. */
export async function setUp() {
  const [folder, first, second] = await Promise.all([tempFolder(), startServer(), startServer()]);
  await writeTree(folder.path, { "one/a": "1", "one/sub/b": "1", "two/a": "2", "two/other/c": "2" });
  return {
    first,
    second,
    options: { root: folder.path, env: {}, clock: briskClock },
    hosts: () => [hostFor("first", first), hostFor("second", second)],
    inventory: () =>
      [first, second].flatMap(({ home, port }) =>
        listing(home).filter((name) => !name.endsWith("/")).map((name) => `${port}:${name}`)
      ),
    async [Symbol.asyncDispose]() {
      await Promise.all([first.stop(), second.stop(), folder[Symbol.asyncDispose]()]);
    },
  };
}

/** Only root may give a file away. */
const ownership = Deno.uid() === 0 ? [{ owner: "4242" }, { group: "4242" }] : [];
const unlessRoot = Deno.uid() === 0 ? {} : { owner: "Only root can change it.", group: "Only root can change it." };

export const contracts: Contract[] = [
  contract({
    type: ssh.host,
    setUp,
    scenario: ({ first: { port, user, key } }) => ({
      props: { address: "127.0.0.1", port, user, identityFile: key.path },
      replacements: [{ machine: "i-1" }, { machine: "i-2" }],
    }),
    exempt: { "deleted outside": "A host is gone only when its machine is." },
  }),
  contract({
    type: ssh.file,
    restoresAdopted: true,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: { host: first, path: "etc/app.conf", content: "one" },
        updates: [{ content: "two" }, { mode: 0o640 }, ...ownership, { content: undefined, source: "one/a" }],
        drift: { source: undefined, content: "edited" },
        replacements: [{ path: "etc/other.conf" }, { host: second }],
      };
    },
    exempt: unlessRoot,
  }),
  contract({
    type: ssh.directory,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: { host: first, path: "www", source: "one" },
        updates: [{ source: "two" }, ...ownership],
        drift: { exclude: ["c"] },
        replacements: [{ path: "site" }, { host: second }],
      };
    },
    exempt: unlessRoot,
  }),
  contract({
    type: ssh.command,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: {
          host: first,
          run: 'echo "$WORD" > ~/out',
          check: '[ "$(cat ~/out)" = "$WORD" ]',
          onDelete: "rm ~/out",
          environment: { WORD: "one" },
        },
        updates: [
          { environment: { WORD: "two" } },
          { run: 'printf %s "$WORD" > ~/out' },
          { cwd: ".." },
          { sudo: true },
          { triggers: [2] },
        ],
        replacements: [{ host: second }],
      };
    },
    exempt: { "deleted outside": "A command is never gone. Its check fails, which is drift." },
  }),
  contract({
    type: ssh.reboot,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: { host: first },
        updates: [{ triggers: [2] }],
        replacements: [{ host: second }],
      };
    },
  }),
  contract({
    type: ssh.release,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: { hosts: [first], source: "one", path: "app", healthCheck: { run: "test -f a" } },
        updates: [{ source: "two" }, { hosts: [second, first] }, { activate: "true" }, { path: "srv/app" }],
      };
    },
  }),
];
