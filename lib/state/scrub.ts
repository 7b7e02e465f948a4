/** Erases from a local database what its records no longer hold. Deno KV has no call for that, so this asks SQLite. */
import { DatabaseSync } from "node:sqlite";

/** Old values lie in free pages, in the gaps of pages in use, and in the write-ahead log. */
export function scrub(path: string): void {
  const sqlite = new DatabaseSync(path);
  const pragma = (name: string): unknown => Object.values(sqlite.prepare(`PRAGMA ${name}`).get()!)[0];
  try {
    // VACUUM would do this, but Deno refuses it to a process that lacks any permission.
    sqlite.exec("PRAGMA secure_delete = ON; BEGIN IMMEDIATE");
    sqlite.exec("CREATE TABLE davit_copy AS SELECT * FROM kv; DELETE FROM kv; INSERT INTO kv SELECT * FROM davit_copy");
    sqlite.exec("CREATE TABLE davit_filler (zeros)");
    const fill = sqlite.prepare("INSERT INTO davit_filler VALUES (zeroblob(?))");
    const halfPage = Number(pragma("page_size")) / 2;
    const freePages = (): number => Number(pragma("freelist_count"));
    while (freePages() > 0) fill.run(freePages() * halfPage);
    sqlite.exec("DROP TABLE davit_copy; DROP TABLE davit_filler; COMMIT");
    const isBusy = pragma("wal_checkpoint(TRUNCATE)");
    if (isBusy) throw new Error("database is busy");
  } finally {
    sqlite.close();
  }
}
