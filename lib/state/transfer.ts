/** State as one JSON document. Secrets stay encrypted, so neither direction needs the key. */
import { z } from "zod";
import { DOCUMENT_LIMITS, excessOfJson, parseDocument } from "../model/limits.ts";
import { canonical, formatPath } from "../model/values.ts";
import { sha256Of } from "../util/digest.ts";
import { DavitError } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";
import type { Write } from "./database.ts";
import { historySchema, readHistory, runWrites } from "./history.ts";
import { checkFormat, FORMAT, hasObject, outputsSchema, recordSchema } from "./record.ts";
import { readDetails } from "./run_details.ts";
import type { Store } from "./store.ts";

const exportSchema = z.lazy(() =>
  z.strictObject({
    format: z.int(),
    name: z.string(),
    stage: z.string(),
    /** The state's id, which marks name. */
    id: z.uuid().optional(),
    records: z.array(recordSchema.refine((record) => !hasObject(record) || record.id, "it has no id"))
      .refine(
        (records) => new Set(records.map(({ token }) => token)).size === records.length,
        "a token is there twice",
      ),
    outputs: outputsSchema,
    history: z.array(historySchema.unwrap().extend({ details: z.base64().optional() })),
    checksum: z.string().optional(),
  })
);

export type Export = z.infer<typeof exportSchema>;

function checksumOf(document: Export): string {
  return sha256Of(canonical({ ...document, checksum: undefined }));
}

export async function writeExport(store: Store): Promise<string> {
  const { meta, records, outputs } = await store.load();
  const { name, stage } = store;
  if (meta.serial === 0) {
    throw new DavitError(
      `There is no state of ${titleOf(store)} at ${store.database.label}, so nothing was exported. ` +
        "Check --stage and --state. If the state is lost, import your last export.",
    );
  }
  const document = {
    format: FORMAT,
    name,
    stage,
    id: meta.id,
    records: [...records],
    outputs,
    history: await exportedHistory(store),
  };
  const text = `${JSON.stringify({ ...document, checksum: checksumOf(document) }, null, 2)}\n`;
  const tooMuch = excessOfJson(text, DOCUMENT_LIMITS);
  if (tooMuch) throw new DavitError(`The export ${tooMuch}, so no import would take it. Back up the database itself.`);
  return text;
}

/** Each entry holds its details as they are stored: compressed. */
async function exportedHistory(store: Store): Promise<Export["history"]> {
  const history: Export["history"] = [];
  for (const { details, ...entry } of await readHistory(store)) {
    const bytes = details && await readDetails(store, details);
    history.push(bytes ? { ...entry, details: bytes.toBase64() } : entry);
  }
  return history;
}

/** The writes that bring an export's history back. Runs that the state still has keep their own entries. */
export async function historyWrites(store: Store, { history }: Export): Promise<Write[]> {
  const kept = new Set((await readHistory(store)).map(({ id }) => id));
  return history.filter(({ id }) => !kept.has(id)).flatMap(({ details, ...entry }) =>
    runWrites(store, entry, details ? Uint8Array.fromBase64(details) : undefined).writes
  );
}

export function parseExport(text: string): Export {
  const refuse = (why: string): never => {
    throw new DavitError(`This is not a whole export of Davit's state: ${why}. Nothing was imported.`);
  };
  const json = parseDocument(text, refuse);
  if (typeof json.format !== "number") return refuse("it names no format");
  checkFormat(json.format, "The export");
  const { data, error } = exportSchema.safeParse(json);
  if (error) return refuse(`at ${formatPath(error.issues[0].path) || "its top"}, ${error.issues[0].message}`);
  if (data.checksum !== undefined && data.checksum !== checksumOf(data)) {
    refuse('its checksum does not match (if you edited it on purpose, remove "checksum")');
  }
  return data;
}
