import { dirname, resolve } from "node:path";
import {
  captured,
  chosen,
  clearDraft,
  DavitError,
  defineResource,
  echo,
  identifying,
  type Intent,
  type Live,
  slot,
  writeWhole,
  z,
} from "davit/provider";

const props = z.strictObject({
  path: identifying(z.string().min(1)).describe("Relative to the deployment file. Missing folders are made."),
  content: z.string(),
  mode: chosen(z.int().min(0).max(0o777, "Takes permission bits such as 0o644")).optional()
    .describe("Default: 0o600 if the content is secret, else 0o644."),
});

const outputs = z.object({
  path: echo(z.string()),
  sha256: captured(z.string()).describe("Of the content, in hex."),
});

type Props = z.output<typeof props>;

export const file = defineResource({
  type: "local.file",
  description: "A text file. It is written atomically.",
  props,
  outputs,
  lag: 0,
  claims: ({ path }, { root }) => [slot("path", typeof path === "string" ? resolve(root, path) : path)],
  normalize: { mode: (mode, { isSecret }) => mode ?? (isSecret("content") ? 0o600 : undefined) },
  // The id is the path as it was written, so that state holds wherever the project is checked out.
  read: ({ root }, files) => Promise.all(files.map(({ id }) => read(root, id).catch((error: Error) => error))),
  locate: async ({ root }, { path }) => await unlessAbsent(Deno.lstat(resolve(root, path))) && path,
  create: async ({ root }, intent) => ({ id: intent.props.path, ...await write(root, intent) }),
  sets: ["content", "mode"],
  handlers: {
    content: { keys: ["content", "mode"], affects: ["sha256"], run: ({ root }, update) => write(root, update) },
  },
  async delete({ root }, subject): Promise<void> {
    await clearDraft(resolve(root, subject.props.path));
    await unlessAbsent(Deno.remove(resolve(root, subject.id)));
  },
});

function unlessAbsent<T>(operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((error) =>
    error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory
      ? undefined
      : Promise.reject(error)
  );
}

/** Not `sha256Of`, which loads `node:crypto`: that would be a tenth of a small plan's time. */
async function digest(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
}

async function read(root: string, path: string): Promise<Live<Props, z.output<typeof outputs>> | undefined> {
  const info = await unlessAbsent(Deno.stat(resolve(root, path)));
  if (!info) return undefined;
  if (!info.isFile) throw new DavitError(`${path} is not a regular file. Move it away, or choose another path.`);
  const bytes = await Deno.readFile(resolve(root, path));
  const content = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  const mode = Deno.build.os === "windows" ? {} : { mode: info.mode! & 0o777 };
  return { props: { path, content, ...mode }, outputs: { path, sha256: await digest(bytes) } };
}

async function write(root: string, intent: Intent<Props>): Promise<{ outputs: z.output<typeof outputs> }> {
  const { path, content, mode = 0o644 } = intent.props;
  const target = resolve(root, path);
  await Deno.mkdir(dirname(target), { recursive: true });
  await writeWhole(target, content, mode);
  return { outputs: { path, sha256: await digest(new TextEncoder().encode(content)) } };
}
