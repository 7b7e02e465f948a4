/** Reads a local database that this user may not write to. Deno KV opens files only for writing, so it gets a copy. */
import { access, constants } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DavitError, messageOf } from "../util/errors.ts";
import { type Database, database } from "./database.ts";

const MOST_TRIES = 5;

/** SQLite also writes beside the file, so the folder must be writable too. */
export async function isReadOnly(path: string): Promise<boolean> {
  const allows = (file: string, mode: number): Promise<boolean> => access(file, mode).then(() => true, () => false);
  return await allows(path, constants.R_OK) &&
    !(await allows(path, constants.W_OK) && await allows(dirname(path), constants.W_OK));
}

/** The database as it is now, with its write-ahead log. Closing it removes the copy. */
export async function openCopy(path: string): Promise<Database> {
  const folder = await Deno.makeTempDir({ prefix: "davit-" });
  const remove = (): Promise<void> => Deno.remove(folder, { recursive: true });
  const target = join(folder, "state.db");
  try {
    await copyAtRest(await Deno.realPath(path), target);
  } catch (cause) {
    await remove();
    throw new DavitError(`Cannot read the state at ${path}: ${messageOf(cause)}`, { cause });
  }
  const copy = database(target);
  return { ...copy, label: path, close: () => copy.close().finally(remove) };
}

async function copyAtRest(source: string, target: string): Promise<void> {
  const ifAbsent = (error: unknown): undefined => {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  };
  const suffixes = ["", "-wal"];
  const version = async (): Promise<string> => {
    const files = await Promise.all(suffixes.map((suffix) => Deno.stat(source + suffix).catch(ifAbsent)));
    return JSON.stringify(files.map((file) => [file?.size, file?.mtime]));
  };
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const before = await version();
    for (const suffix of suffixes) {
      await Deno.writeFile(target + suffix, await Deno.readFile(source + suffix).catch(ifAbsent) ?? new Uint8Array());
    }
    if (await version() === before) return;
  }
  throw new Error("It keeps changing. Try again once its apply has ended.");
}
