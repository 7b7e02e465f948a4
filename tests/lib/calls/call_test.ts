import { fakeClock } from "davit/testing";
import { allPages } from "../../../lib/calls/batch.ts";
import { type CallSpec, Channel } from "../../../lib/calls/call.ts";
import { assert } from "../../harness/assert.ts";

const caller = { signal: new AbortController().signal };

async function attempts(
  spec: Omit<CallSpec, "name">,
  send: () => Promise<unknown> = () => Promise.reject(new Error("no")),
) {
  const clock = fakeClock(0);
  const times: number[] = [];
  const error = await new Channel(clock).call(
    caller,
    { name: "Call", ...spec },
    () => (times.push(clock.now()), send()),
  ).catch((e) => e);
  return { times, error: error as Error & { uncertain: boolean } };
}

Deno.test("a call whose outcome is unknown is sent again only if that is safe", async () => {
  const classify = () => "unknown" as const;
  const [once, safe, read] = await Promise.all(
    (["once", "idempotent", "read"] as const).map((kind) => attempts({ kind, classify })),
  );
  assert.deepEqual([once, safe, read].map(({ times, error }) => [times.length, error.uncertain]), [
    [1, true],
    [5, true],
    [5, false],
  ]);
});

Deno.test("retries back off with jitter, and end at their deadline", async () => {
  const { times, error } = await attempts({ kind: "once", classify: () => ({ retry: 120_000 }) });
  const gaps = times.slice(1).map((time, i) => time - times[i]);
  assert.ok(gaps[0] <= 250 && gaps.every((gap) => gap <= 10_000) && gaps.at(-1)! >= 5000, gaps.join());
  assert.equal(new Set(gaps).size, gaps.length);
  assert.match(error.message, /^Call: no \(tried for 2m/);
});

Deno.test("a call that never answers ends at its deadline", async () => {
  const { error } = await attempts({ kind: "once", timeout: 5 }, () => new Promise(() => {}));
  assert.deepEqual([error.message, error.uncertain], ["Call: no answer within 5ms", true]);
});

for (const [burst, refill, calls] of [[50, 5, 300], [5, 2, 100], [4, 0.3, 60], [100, 20, 1500]]) {
  Deno.test(`the rate adapts to a bucket of ${burst} that refills at ${refill} a second`, async () => {
    const clock = fakeClock(0);
    const channel = new Channel(clock);
    let [tokens, at, throttled] = [burst, 0, 0];
    const send = async () => {
      tokens = Math.min(burst, tokens + (clock.now() - at) / 1000 * refill);
      at = clock.now();
      const admitted = tokens >= 1;
      if (admitted) tokens--;
      else throttled++;
      await clock.sleep(50);
      if (!admitted) throw new Error("slow down");
    };
    await Promise.all(
      Array.from({ length: calls }, () =>
        channel.call(caller, {
          name: "Call",
          kind: "once",
          classify: () => "throttled",
        }, send)),
    );
    const ratio = clock.now() / ((calls - burst) / refill * 1000);
    // The first wave is in the air before any answer is heard.
    assert.ok(
      ratio < 1.3 && throttled < 32 + calls * 0.1,
      `${ratio.toFixed(2)} times the least, ${throttled} throttled`,
    );
  });
}

Deno.test("pages are followed past an empty one, and a loop of them is an error", async () => {
  const pages = { start: { items: [], next: "a" }, a: { items: [1], next: "b" }, b: { items: [2] } };
  assert.deepEqual(await allPages((token = "start") => Promise.resolve(pages[token as "a"])), [1, 2]);
  await assert.rejects(allPages(() => Promise.resolve({ next: "a" })), /same page/);
});

Deno.test("at most 32 reads with one rate limit run at once, and those with another do not wait for them", async () => {
  const channel = new Channel(fakeClock(0));
  const { promise: answer, resolve } = Promise.withResolvers<void>();
  let started = 0;
  const slow = Array.from(
    { length: 40 },
    () => channel.call(caller, { name: "Slow", kind: "read", bucket: "a" }, () => (started++, answer)),
  );
  const seen = await channel.call(caller, { name: "Quick", kind: "read", bucket: "b" }, () => Promise.resolve(started));
  resolve();
  await Promise.all(slow);
  assert.deepEqual([seen, started], [32, 40]);
});
