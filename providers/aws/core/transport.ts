/** Network settings for AWS: proxies, trusted certificates and sockets. */
import type { Agent } from "node:http";
import { DavitError, type Env, messageOf } from "davit/provider";

interface Agents {
  readonly httpAgent: Agent;
  readonly httpsAgent: Agent;
}

/** Each is a `requestHandler` for the SDK. */
export interface Transport extends Disposable {
  readonly reads: Agents;
  /** Deno sends a request again by itself when a reused socket closes, so a change always gets a socket of its own. */
  readonly changes: Agents;
}

/** @param caBundle The file of the certificates to trust, in place of the usual ones. */
export async function openTransport(env: Env, caBundle: string | undefined): Promise<Transport> {
  const [http, https] = await Promise.all([import("node:http"), import("node:https")]);
  const options = { proxyEnv: proxySettings(env), ca: caBundle && await readCertificates(caBundle), maxSockets: 50 };
  const [reads, changes] = [true, false].map((keepAlive) => ({
    httpAgent: new http.Agent({ ...options, keepAlive }),
    httpsAgent: new https.Agent({ ...options, keepAlive }),
  }));
  const close = (): void => [reads, changes].flatMap(Object.values).forEach((agent) => agent.destroy());
  return { reads, changes, [Symbol.dispose]: close };
}

/** Reads the variables as the AWS CLI does: a proxy needs no scheme, and a name in NO_PROXY covers those under it. */
function proxySettings(env: Env): Record<string, string | undefined> {
  const read = (name: string): string | undefined => ifPermitted(env, name.toLowerCase()) || ifPermitted(env, name);
  const proxy = (name: string): string | undefined => {
    const value = read(name);
    const url = value && (value.includes("://") ? value : `http://${value}`);
    if (!url || (/^https?:/i.test(url) && URL.canParse(url))) return url || undefined;
    // The value is not shown, since it may hold a password.
    throw new DavitError(`${name} must be the address of an HTTP proxy, such as http://proxy.example:3128.`);
  };
  const exempt: string[] = read("NO_PROXY")?.match(/[^\s,]+/g) ?? [];
  const domains = exempt.map((host) => host.replace(/^\*?\./, ""));
  return {
    HTTP_PROXY: proxy("HTTP_PROXY"),
    HTTPS_PROXY: proxy("HTTPS_PROXY"),
    NO_PROXY: exempt.includes("*") ? "*" : domains.flatMap((domain) => [domain, `.${domain}`]).join(),
  };
}

/** A script may be allowed only AWS's own variables. */
function ifPermitted(env: Env, name: string): string | undefined {
  try {
    return env(name);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotCapable)) throw error;
  }
}

async function readCertificates(path: string): Promise<string[]> {
  const source = `The certificate bundle ${path} (AWS_CA_BUNDLE, or the profile's ca_bundle)`;
  const text = await Deno.readTextFile(path).catch((cause) => {
    throw new DavitError(`${source} cannot be read: ${messageOf(cause)}`, { cause });
  });
  const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) throw new DavitError(`${source} holds no certificate. Give a file in PEM format.`);
  return certificates;
}
