// The HTTP face of moto. It is on node:http because Deno.serve cannot close a connection without replying.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Conditions, Effects } from "./faults.ts";
import type { Moto } from "./moto.ts";
import { type AwsError, type Call, errorReply, parseCall, type Reply, type Request } from "./wire.ts";

export interface Proxy extends AsyncDisposable {
  readonly endpoint: string;
}

/** Sees each call as it arrives and says what to do to it. No conditions mark a call as the test's own. */
export type Intercept = (call: Call) => Omit<Effects, "conditions"> & { conditions?: Conditions };

type Answer = { error: AwsError } | Omit<Reply, "status"> | { output: never };

/** Disposal rethrows whatever a test's own hook, match or rewrite threw. */
export async function startProxy(moto: Moto, intercept: Intercept): Promise<Proxy> {
  const closing = new AbortController();
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];

  async function forward(call: Call, request: Request, effects: ReturnType<Intercept>): Promise<Reply> {
    const { service, action, region, accessKey } = call;
    const { conditions, rewrite } = effects;
    const question = { service, action, region, key: accessKey, request, conditions, decoded: rewrite !== undefined };
    let answer: Answer = effects.error ? { error: effects.error } : await moto.ask("call", question);
    if (effects.errorAfter && !effects.error) answer = { error: effects.errorAfter };
    if ("error" in answer) {
      call.error = answer.error.code;
      return errorReply(service, request, answer.error);
    }
    if ("body" in answer) return { status: 200, ...answer };
    await rewrite?.(answer.output, call);
    return { ...await moto.ask<Reply>("encode", { service, action, output: answer.output }), status: 200 };
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request).then((bytes) => bytes.toString("latin1"), () => undefined);
    if (body === undefined) return; // The caller died while sending.
    const sent = { method: request.method!, url: request.url!, headers: request.headers, body };
    const call = await parseCall(sent, (service) => moto.ask("identify", { service, request: { ...sent, body: "" } }));
    const effects = intercept(call);
    if (effects.latency) await sleep(effects.latency, undefined, { signal: closing.signal }).catch(() => {});
    if (closing.signal.aborted) return;
    const reply = await forward(call, sent, effects);
    if (!effects.lose) return send(response, reply);
    await effects.lose.hook?.(call);
    if (effects.lose.how === "drop") request.socket.destroy();
  }

  // No idle time-out: closing a socket just as it is reused makes Deno send the request twice.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const done = handle(request, response).catch((error) => {
      failures.push(error);
      send(response, errorReply("ec2", request, { code: "StandInFailure", message: String(error) }));
    }).finally(() => running.delete(done));
    running.add(done);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose](): Promise<void> {
      closing.abort();
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await Promise.all([closed, ...running]);
      if (failures.length > 0) throw failures[0];
    },
  };
}

function send(response: ServerResponse, { status, headers = {}, body }: Reply): void {
  response.statusCode = status;
  response.setHeaders(new Map(Object.entries(headers))).end(body, "latin1");
}
