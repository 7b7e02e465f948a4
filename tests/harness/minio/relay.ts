// Stands before a store, counts its requests, and delays, loses or alters them.
import { once } from "node:events";
import { createServer, type IncomingMessage, request as send, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { REGION } from "./server.ts";

/**
 * - `drop`: the socket closes, and the store sees nothing.
 * - `lose`: the store acts, and the socket closes.
 * - `stall`: the store acts, and nothing comes back.
 * - `conflict`: the answer with which S3 ends some races.
 * - `deny`: the store sees nothing, and access is denied.
 * - `redirect`: S3's answer to a request for the wrong region. MinIO words that differently.
 * - `page`: a web page answers, as that of a proxy would.
 * - `overwrite`: a refused conditional write is reported as done, as by a store that ignores the condition.
 */
export type Fault = "drop" | "lose" | "stall" | "conflict" | "deny" | "redirect" | "page" | "overwrite";

export interface Seen {
  readonly method: string;
  readonly path: string;
  /** It is signed with temporary credentials. */
  readonly hasToken: boolean;
}

type Hook = (request: Seen) => Fault | undefined | void | Promise<Fault | undefined | void>;

export async function startRelay(target: string) {
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { method, url, headers } = request;
    const body = await buffer(request);
    const seen = { method: method!, path: url!.split("?")[0], hasToken: "x-amz-security-token" in headers };
    relay.requests.push(seen);
    const fault = await relay.before?.(seen);
    if (fault === "drop") return request.socket.destroy();
    if (fault === "conflict") {
      return response.writeHead(409).end("<Error><Code>ConditionalRequestConflict</Code></Error>");
    }
    if (fault === "deny") return response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>");
    if (fault === "redirect") {
      const moved = { "x-amz-bucket-region": REGION };
      return response.writeHead(301, moved).end("<Error><Code>PermanentRedirect</Code></Error>");
    }
    if (fault === "page") return response.end("<html><body>Welcome</body></html>");
    // The signature covers the Host header, so that goes on unchanged.
    const [reply] = await once(send(target + url, { method, headers, agent: false }).end(body), "response");
    const answer = await buffer(reply);
    await relay.after?.(seen);
    if (fault === "lose") return request.socket.destroy();
    if (fault === "overwrite" && reply.statusCode === 412) return response.end();
    if (fault !== "stall") {
      response.writeHead(reply.statusCode, { ...reply.headers, connection: "keep-alive" }).end(answer);
    }
  }

  const server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void handle(request, response).catch(() => request.socket.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as Seen[],
    /** Runs before the store sees a request. */
    before: undefined as Hook | undefined,
    /** Runs when the store has answered, and the client does not know yet. */
    after: undefined as Hook | undefined,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
  return relay;
}
