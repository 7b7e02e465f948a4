/** The props that the things on a host have in common. */
import {
  access,
  borrowed,
  chosen,
  type Claim,
  duration,
  identifying,
  parent,
  type Resource,
  setting,
  shared,
  slot,
  use,
  z,
} from "davit/provider";
import type { Route } from "./transport/mod.ts";

/** Text that a shell can hold. */
export const shellText = z.string().refine((text) => !text.includes("\0"), "Cannot hold a NUL character");

export const limit = duration.refine((ms) => ms > 0, "Takes a duration above zero");

const ACCOUNT = /^\w[\w.@$-]*$/;
const account = z.string().regex(ACCOUNT, 'Takes a name or a number, such as "www-data"');

/** An account's name, or the resource that makes it. */
function accountOr<const Kind extends string>(type: Kind): z.ZodType<string, string | Resource<Kind>> {
  const made = use(type, { pattern: ACCOUNT, by: ["name"], blocks: false });
  return z.union([account, made], `Takes a name or a number, such as "www-data", or an ${type}`);
}

export const groupLink = accountOr("ssh.group");

export const permissions = z.int().min(0).max(0o7777, "Takes permission bits such as 0o644");

/** Spread into the props of a type that lives on a host. */
export const onHost = {
  host: parent("ssh.host", { vanishes: true }),
  route: borrowed<Route | undefined>("host", "route"),
};

export const sudo = z.union([z.boolean(), account], "Takes true, false or a user's name").default(false).describe(
  "Work as root, or as the named user. sudo must not ask for a password.",
);

export const script = z.union(
  [shellText.min(1), z.array(shellText).min(1)],
  "Takes a shell line, or a list of a program and its arguments",
);

export const environment = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, "Takes letters, digits and _ in a variable's name"),
  shellText,
).default({}).describe("It travels on standard input, never on a command line. Pass secrets here.");

function normalPath(path: string): string {
  const parts = path.replace(/^~(?=\/|$)/, ".").split("/").filter((part) => part !== "" && part !== ".");
  return path.startsWith("/") ? `/${parts.join("/")}` : parts.join("/") || ".";
}

/** Absolute, or relative to the folder in which a login starts. */
export const remotePath = shellText.min(1).overwrite(normalPath);

export const remoteFilePath = shellText
  .refine((path) => !/(^|\/)\.{0,2}$|^~$/.test(path), "Takes the path of a file, not of a folder")
  .overwrite(normalPath);

/** Spread into the props of a type that puts files on a host. */
export const placement = {
  ...onHost,
  path: identifying(remotePath).describe("Absolute, or relative to the login user's home. Missing folders are made."),
  owner: chosen(accountOr("ssh.user")).optional().describe(
    "An ssh.user, or a user's name or number. Default: that of the file that was there, or the user who writes.",
  ),
  group: chosen(groupLink).optional().describe("An ssh.group, or a group's name or number."),
  overwrite: setting(z.boolean().default(false)).describe(
    "Write over a file that Davit did not make. The original is kept aside, and comes back when the resource is deleted.",
  ),
  sudo: access(sudo),
};

interface Placed {
  readonly host: string;
  readonly path: string;
  readonly owner?: string;
  readonly group?: string;
}

/** An account that is named as text is made first, if a resource makes it. */
export const accountNeeds = {
  owner: ({ host, owner }: Omit<Placed, "path">): Claim[] => [slot("user", host, owner)],
  group: ({ host, group }: Omit<Placed, "path">): Claim[] => [slot("group", host, group)],
};

/** A parent folder is made first too. Otherwise it would be made implicitly, and then block its own ssh.folder. */
export const placementNeeds = {
  ...accountNeeds,
  path: ({ host, path }: Placed): Claim[] =>
    path.split("/").map((_, index, parts) => slot("folder", host, parts.slice(0, index + 1).join("/"))),
};

/** A path cannot be both a folder and a file or link. */
export function kindOfPath({ host, path }: Placed, kind: "folder" | "file"): Claim {
  return shared(kind, slot("path, as a folder and as a file", host, path));
}
