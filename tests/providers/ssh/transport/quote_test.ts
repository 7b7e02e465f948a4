import { pathWord } from "../../../../providers/ssh/remote/shell.ts";
import { quote } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";

const sh = async (line: string, cwd?: string) =>
  new TextDecoder().decode((await new Deno.Command("/bin/sh", { args: ["-c", line], cwd }).output()).stdout);

Deno.test("quoted words reach a program unchanged", async () => {
  const words = [
    "",
    "a b",
    "it's",
    `"x"`,
    "$(echo no)",
    "`echo no`",
    "a\nb\n",
    "-n",
    "*",
    "~",
    "\\",
    "a;b",
    "é🙂",
    "''",
  ];
  assert.deepEqual((await sh(`printf '%s\\0' ${words.map(quote).join(" ")}`)).split("\0").slice(0, -1), words);
  assert.throws(() => quote("a\0b"), /NUL/);
});

Deno.test("a quoted path is never an option", async () => {
  const folder = await Deno.makeTempDir();
  for (const name of ["-n", "-", "--help"]) {
    await Deno.writeTextFile(`${folder}/${name}`, name);
    assert.equal(await sh(`cat ${pathWord(name)}`, folder), name);
  }
  await Deno.remove(folder, { recursive: true });
});
