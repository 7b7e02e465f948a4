/** Google's default credentials, looked up in the environment that Davit was given and not the process's own. */
import { join, resolve } from "node:path";
import { DavitError, type Env, messageOf, type ProviderContext } from "davit/provider";
import { Refusal } from "./errors.ts";
import { type AuthClient, type Key, SCOPES, signer } from "./signer.ts";

export interface Identity {
  /** The project that the credentials belong to, if they tell. */
  project(): Promise<string | undefined>;
  headers(url: string): Promise<Headers>;
}

const HOW = "Run `gcloud auth application-default login`, set GOOGLE_APPLICATION_CREDENTIALS, " +
  "or give gcp.config({ credentials }).";

/** @param given A key, its JSON, or the path of its file. */
export async function identify(given: string | Key | undefined, ctx: ProviderContext): Promise<Identity> {
  const key = await findKey(given, ctx);
  // In a bundle, a CommonJS package has only its default export.
  const { default: library } = await import("google-auth-library");
  const { Compute, gcpMetadata } = library;
  if (!key && (ctx.env("METADATA_SERVER_DETECTION") === "none" || !await gcpMetadata.isAvailable())) {
    throw new DavitError(`There are no Google credentials. ${HOW}`);
  }
  let client: AuthClient;
  try {
    client = key ? signer(library, key) : new Compute({ scopes: SCOPES });
  } catch (error) {
    throw new DavitError(`The Google credentials cannot be used: ${messageOf(error).replace(/\.$/, "")}. ${HOW}`);
  }
  client.quotaProjectId = ctx.env("GOOGLE_CLOUD_QUOTA_PROJECT") || client.quotaProjectId;
  return {
    project: async () => key ? key.project_id as string | undefined : await gcpMetadata.project<string>("project-id"),
    headers: (url) => client.getRequestHeaders(url).catch((error) => Promise.reject(explain(error))),
  };
}

/** Drops the library's error, since that holds the request and so the credentials. */
function explain(error: Error & { readonly status?: number; readonly code?: unknown }): Error {
  const message = `Could not sign in to Google: ${error.message}`;
  const { status = 0, code } = error;
  const passing = status >= 500 || status === 429 || /^E(CONN|TIMEDOUT|AI_AGAIN|NOTFOUND|PIPE)/.test(String(code));
  return passing ? new Error(message) : new Refusal(`${message.replace(/\.$/, "")}. ${HOW}`, 401, []);
}

async function findKey(given: string | Key | undefined, { env, root }: ProviderContext): Promise<Key | undefined> {
  if (typeof given === "object") return given;
  if (given?.trimStart().startsWith("{")) return parseKey(given, "gcp.config({ credentials })");
  const named = given ? resolve(root, given) : env("GOOGLE_APPLICATION_CREDENTIALS");
  if (!named) {
    const login = await readGcloudFile(env, "application_default_credentials.json");
    return login === undefined ? undefined : parseKey(login, "gcloud's application_default_credentials.json");
  }
  // What was taken for a path may be a mangled key, so it is not shown.
  const source = `The file that ${given ? "gcp.config({ credentials })" : "GOOGLE_APPLICATION_CREDENTIALS"} names`;
  const text = await Deno.readTextFile(named).catch((error: Error) => {
    throw new DavitError(`${source} cannot be read (${error.name}). Check the path.`);
  });
  return parseKey(text, source);
}

function parseKey(text: string, source: string): Key {
  try {
    return { ...JSON.parse(text) };
  } catch {
    throw new DavitError(`${source} does not hold valid JSON. Give the key as Google issued it.`);
  }
}

/** A file in gcloud's configuration folder, if there is one. */
export async function readGcloudFile(env: Env, path: string): Promise<string | undefined> {
  const [home, ...inside] = Deno.build.os === "windows" ? [env("APPDATA")] : [env("HOME"), ".config"];
  const folder = env("CLOUDSDK_CONFIG") || (home && join(home, ...inside as string[], "gcloud"));
  if (!folder) return undefined;
  return await Deno.readTextFile(join(folder, path))
    .catch((error) => error instanceof Deno.errors.NotFound ? undefined : Promise.reject(error));
}
