import * as ssh from "davit/ssh";
import { type Contract, contract } from "davit/testing";
import { tempFolder } from "../../harness/folder.ts";
import { startServer } from "../../harness/ssh/mod.ts";
import * as read from "./read_back.ts";
import { systemContracts } from "./system/contracts.ts";
import { startStandIn } from "./system/machine.ts";
import { briskClock, hostFor, listing, writeTree } from "./support.ts";

/** Two servers, and a local folder with the sources `one` to `three`. The inventory is the files in both homes. */
export async function setUp() {
  const [folder, first, second] = await Promise.all([tempFolder(), startServer(), startServer()]);
  await writeTree(folder.path, { "one/a": "1", "one/sub/b": "1", "two/a": "2", "two/other/c": "2", "three/a": "3" });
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

const NO_MARK = "What a command was run with leaves no mark.";

export const contracts: Contract[] = [
  ...systemContracts(startStandIn),
  contract({
    type: ssh.host,
    setUp,
    scenario: ({ first: { port, user, key } }) => ({
      props: { address: "127.0.0.1", port, user, identityFile: key.path },
      replacements: [{ machine: "i-1" }, { machine: "i-2" }],
    }),
    exempt: {
      "deleted outside": "A host is gone only when its machine is.",
      "read back": "It changes nothing on the machine.",
    },
  }),
  contract({
    type: ssh.file,
    readBack: read.file,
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
    readBack: read.directory,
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
    readBack: read.command,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: {
          host: first,
          run: read.NOTE,
          check: '[ "$(head -n 1 ~/out)" = "$WORD" ]',
          onDelete: "rm ~/out",
          environment: { WORD: "one" },
        },
        updates: [
          { environment: { WORD: "two" } },
          { run: `${read.NOTE}; true` },
          { cwd: ".." },
          { sudo: true },
          { triggers: [2] },
        ],
        replacements: [{ host: second }],
      };
    },
    exempt: {
      "deleted outside": "A command is never gone. Its check fails, which is drift.",
      "drift by prop": NO_MARK,
    },
  }),
  contract({
    type: ssh.reboot,
    readBack: read.reboot,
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
    readBack: read.release,
    setUp,
    scenario: ({ hosts }) => {
      const [first, second] = hosts();
      return {
        fixtures: [first, second],
        props: {
          hosts: [first],
          source: "one",
          path: "app",
          owner: String(Deno.uid()),
          group: String(Deno.gid()),
          activate: read.NOTE,
          deactivate: "rm ~/out",
          environment: { WORD: "one" },
          healthCheck: { run: "test -f a" },
        },
        updates: [
          { source: "two" },
          { source: "three", keep: 2, environment: { WORD: "two" } },
          { hosts: [second, first], activate: `${read.NOTE}; true`, ...Object.assign({}, ...ownership) },
          { hosts: [second], triggers: [2] },
          { path: "srv/app" },
        ],
        drift: { source: "one" },
      };
    },
    parts: {
      "ssh.releaseSource": { exempt: { "read back": "It is only a record. What it chooses is read on the hosts." } },
      "ssh.releaseMigration": { exempt: { "read back": "It only runs a command. release/data_test.ts sees when." } },
      "ssh.releaseUpload": {
        readBack: read.releaseUpload,
        exempt: {
          "drift release": "A new release leaves the old one in place. One that is deleted outside is seen.",
        },
      },
      "ssh.releaseHost": {
        readBack: read.releaseHost,
        exempt: {
          "drift activate": NO_MARK,
          "drift environment": NO_MARK,
          "drift triggers": NO_MARK,
          "drift path": "Another path is another folder.",
        },
      },
    },
  }),
];
