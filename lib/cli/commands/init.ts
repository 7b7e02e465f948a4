import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { DavitError, messageOf } from "../../util/errors.ts";
import { writeWhole } from "../../util/files.ts";
import type { CliContext } from "../command.ts";
import { copyLibrary, initialLock, LIBRARY, settings } from "../init/library.ts";
import { nameFor } from "../new_name.ts";
import { type Line, styled } from "../text.ts";

export async function init(context: CliContext): Promise<void> {
  const folder = resolve(context.system.cwd, context.operands[0] ?? ".");
  await fill(folder, context).catch((cause) => {
    throw new DavitError(`Cannot start a project in ${folder}: ${messageOf(cause)}`, { cause });
  });
}

/** Appends atomically, keeping the file's bytes and mode, and any symbolic link to it. */
async function appendWhole(path: string, text: string): Promise<void> {
  const held = await Deno.stat(path).catch(() => undefined);
  if (!held) return await writeWhole(path, text);
  const content = Buffer.concat([await Deno.readFile(path), Buffer.from(text)]);
  await writeWhole(await Deno.realPath(path), content, held.mode ?? undefined);
}

async function fill(folder: string, { flags, out, program: { templates } }: CliContext): Promise<void> {
  const made = (path: string): void => out.print([[styled("green", "+ "), path]]);
  const read = (path: string): Promise<string | undefined> =>
    Deno.readTextFile(join(folder, path)).catch((error) =>
      error instanceof Deno.errors.NotFound ? undefined : Promise.reject(error)
    );
  const create = async (path: string, text: string): Promise<void> => {
    const exists = await Deno.lstat(join(folder, path)).catch(() => undefined);
    if (exists) return out.print([styled("dim", `  ${path} exists, and stays as it is`)]);
    await writeWhole(join(folder, path), text);
    made(path);
  };

  await Deno.mkdir(folder, { recursive: true });
  // State will be kept there too.
  await Deno.mkdir(join(folder, ".davit"), { recursive: true, mode: 0o700 });
  const needed = settings();
  const name = await read("deno.jsonc") === undefined ? "deno.json" : "deno.jsonc";
  const own = await read(name);
  const isSetUp = own?.includes(JSON.stringify(needed.imports.davit));

  // In a fresh clone only the library is missing, and the deployment may have any name.
  if (!isSetUp || flags.has("template")) {
    await create("deploy.ts", templates[flags.value("template") ?? Object.keys(templates)[0]](nameFor(folder)));
  }
  // The configuration is written last, so that running init again finishes after a failure.
  const lock = own === undefined && await initialLock();
  if (lock) await create("deno.lock", lock);
  await create(name, `${JSON.stringify({ ...needed, exclude: [".davit"] }, null, 2)}\n`);
  const ignored = await read(".gitignore") ?? "";
  if (!/^\/?\.davit\/?\r?$/m.test(ignored)) {
    await appendWhole(join(folder, ".gitignore"), `${/[^\n]$/.test(ignored) ? "\n" : ""}.davit/\n`);
    made(ignored ? ".davit/ in .gitignore" : ".gitignore");
  }
  if (await copyLibrary(folder)) made(LIBRARY);

  // A project that an earlier release set up lacks the modules that are new.
  const isComplete = Object.values(needed.imports).every((path) => own?.includes(JSON.stringify(path)));
  const advice: Line[] = own === undefined || isComplete ? [] : [
    "",
    `For \`deno check\` and editors to find Davit, add this to ${name}:`,
    ...JSON.stringify(needed, null, 2).split("\n"),
  ];
  out.print([...advice, "", "Next: `davit plan` shows what the deployment would do."]);
}
