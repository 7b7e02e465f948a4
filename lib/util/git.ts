export interface Checkout {
  readonly commit: string;
  /** Files differ from that commit, or are not in it. */
  readonly dirty: boolean;
}

/** Undefined outside a repository, before its first commit, and where git is missing or may not be run. */
export async function checkoutAt(folder: string, ignored: string): Promise<Checkout | undefined> {
  if (Deno.permissions.querySync({ name: "run", command: "git" }).state !== "granted") return undefined;
  const args = [
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--",
    ":/",
    `:(top,exclude,glob)${ignored}`,
  ];
  let lines: string[];
  try {
    const { stdout } = await new Deno.Command("git", { args, cwd: folder, stdin: "null" }).output();
    lines = new TextDecoder().decode(stdout).trim().split("\n");
  } catch {
    return undefined;
  }
  const commit = /^# branch\.oid ([\da-f]+)$/.exec(lines[0])?.[1];
  return commit ? { commit, dirty: lines.some((line) => !line.startsWith("#")) } : undefined;
}
