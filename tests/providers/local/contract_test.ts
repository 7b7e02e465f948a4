import { relative } from "node:path";
import * as local from "davit/local";
import { contract, nameOf, trace, unenrolled, verifyContract } from "davit/testing";
import { assert } from "../../harness/assert.ts";
import { tempFolder } from "../../harness/folder.ts";

async function setUp() {
  const folder = await tempFolder();
  await Deno.mkdir(folder.at("sub"));
  return { ...folder, options: { root: folder.path }, inventory: folder.files };
}

const contracts = [
  contract({
    type: local.file,
    readBack: ({ at }, path) => ({
      path,
      content: Deno.readTextFileSync(at(path)),
      mode: Deno.statSync(at(path)).mode! & 0o777,
    }),
    setUp,
    scenario: () => ({
      props: { path: "a/note.txt", content: "one" },
      updates: [{ content: "two" }, { mode: 0o640 }],
      replacements: [{ path: "b/note.txt" }],
    }),
  }),
  contract({
    type: local.command,
    readBack({ at }) {
      const [WORD, cwd, pid] = Deno.readTextFileSync(at("out")).split("\n");
      const lastRun = trace(pid);
      const environment = { OUT: at("out"), WORD };
      return { run: lastRun, triggers: lastRun, environment, cwd: relative(Deno.realPathSync(at(".")), cwd) || "." };
    },
    setUp,
    scenario: ({ at }) => ({
      props: {
        run: '{ echo "$WORD"; pwd -P; echo $$; } > "$OUT"',
        check: '[ "$(head -n 1 "$OUT")" = "$WORD" ]',
        onDelete: 'rm "$OUT"',
        environment: { OUT: at("out"), WORD: "one" },
      },
      updates: [
        { environment: { OUT: at("out"), WORD: "two" } },
        { run: 'printf "%s\\n" "$WORD" "$(pwd -P)" $$ > "$OUT"' },
        { cwd: "sub" },
        { triggers: [2] },
      ],
    }),
    exempt: {
      "deleted outside": "A command is never gone. Its check fails, which is drift.",
      "drift by prop": "What a command was run with leaves no mark. Only its check can see drift.",
    },
  }),
];

for (const each of contracts) {
  Deno.test(`${nameOf(each)} passes the contract`, async () => void await verifyContract(each));
}

Deno.test("every local type has a contract", () => assert.deepEqual(unenrolled(local, contracts), []));
