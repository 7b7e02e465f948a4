// Runs a program that serves HTTP on a free port of loopback.
import { setTimeout as sleep } from "node:timers/promises";

/** Returns once it listens. `options` is told the address, as HOST:PORT. */
export async function startServer(program: string, options: (address: string) => Deno.CommandOptions) {
  const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { hostname, port } = probe.addr;
  probe.close();
  const child = new Deno.Command(program, { ...options(`${hostname}:${port}`), stdout: "null", stderr: "null" })
    .spawn();
  let ended = false;
  const end = child.status.then(() => ended = true);
  while (!await Deno.connect({ hostname, port }).then((socket) => (socket.close(), true), () => false)) {
    if (ended) throw new Error(`${program} ended before it listened`);
    await sleep(20);
  }
  const stop = async () => {
    if (!ended) child.kill("SIGKILL");
    await end;
  };
  return { url: `http://${hostname}:${port}`, stop, [Symbol.asyncDispose]: stop };
}
