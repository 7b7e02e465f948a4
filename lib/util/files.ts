/** Writes a file so that a reader, a crash or a full disk never finds half of it. */
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";

/** The temporary file for a write. Its name is fixed, so that the next write removes what a killed one left. */
export function draftOf(path: string): string {
  return join(dirname(path), `.davit-${createHash("sha256").update(path).digest("hex").slice(0, 16)}`);
}

/**
 * Replaces the file at an absolute path. If that fails, the old file stays and no draft does.
 *
 * @param mode Default: that of any new file.
 */
export async function writeWhole(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const draft = draftOf(path);
  // If it cannot be removed, the write fails too and reports the reason.
  const discard = (): Promise<void> => Deno.remove(draft).catch(() => {});
  await discard();
  try {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    await Deno.writeFile(draft, bytes, { createNew: true, mode: mode === undefined ? undefined : 0o600 });
    {
      // Some disks report that they are full only now.
      using file = await Deno.open(draft, { write: true });
      await file.syncData();
    }
    if (mode !== undefined && Deno.build.os !== "windows") await Deno.chmod(draft, mode);
    await Deno.rename(draft, path);
  } catch (error) {
    await discard();
    throw error;
  }
}
