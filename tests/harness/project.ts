/**
 * A deployment under test, through the library, with state in a temporary folder and a clock that does not sleep.
 *
 * ```ts
 * await using project = await startProject({ env: aws.env });
 * await project.deploy(() => ({ vpc: aws.vpc("main", { cidrBlock: "10.0.0.0/16" }) }));
 * assert.deepEqual(actions(await project.plan(() => ({}))), ["delete aws.vpc.main"]);
 * ```
 *
 * @module
 */
import { type ApplyEvent, deployment, open, type OpenOptions, type Plan, type PlanOptions } from "davit";
import { fakeClock } from "davit/testing";
import { assert } from "./assert.ts";
import { tempFolder } from "./folder.ts";

export const SECRET_KEY = new Uint8Array(32).fill(7).toBase64();

export const ALLOW_ALL = { replace: true, delete: true };

/** Returns the deployment's exports. */
export type Code = () => unknown;

export async function startProject(given: OpenOptions = {}) {
  const folder = await tempFolder();
  const clock = fakeClock();
  const options = { name: "test", root: folder.path, env: {}, secretKey: SECRET_KEY, clock, ...given };
  const events: ApplyEvent[] = [];
  const openSite = (code: Code = () => ({}), more: OpenOptions = {}) =>
    open(deployment({}, code), { ...options, ...more });

  async function plan(code: Code, selection?: PlanOptions) {
    await using site = await openSite(code);
    return await site.plan(selection);
  }

  /** Returns the plan that was applied. `events` holds the events of this apply. */
  async function apply(code: Code, selection?: PlanOptions) {
    await using site = await openSite(code);
    const made = await site.plan(selection);
    events.length = 0;
    await site.apply(made, { allow: ALLOW_ALL, onEvent: (event) => events.push(event), signal: selection?.signal });
    return made;
  }

  return {
    folder,
    clock,
    options,
    events,
    open: openSite,
    plan,
    apply,
    /** Applies, and checks that nothing is left to do. */
    async deploy(code: Code) {
      const made = await apply(code);
      assert.deepEqual((await plan(code)).changes, []);
      return made;
    },
    destroy: (code: Code = () => ({})) => apply(code, { destroy: true }),
    async check(code: Code = () => ({})) {
      await using site = await openSite(code);
      return await site.check();
    },
    async show(address: string) {
      await using site = await openSite();
      return await site.show(address, { showSecrets: true });
    },
    async outputs() {
      await using site = await openSite();
      return await site.outputs({ showSecrets: true });
    },
    /** The steps of the last apply that did something, as "does address", in the order in which they ended. */
    done: () =>
      events.flatMap((event) => event.type === "step-done" && !event.unchanged ? `${event.does} ${event.address}` : []),
    [Symbol.asyncDispose]: folder[Symbol.asyncDispose],
  };
}

export type Project = Awaited<ReturnType<typeof startProject>>;

/** A plan as sorted lines of "action address". */
export function actions({ changes }: Plan): string[] {
  return changes.map(({ action, address }) => `${action} ${address}`).sort();
}

/** Asserts that these lines all occur, in this order. */
export function assertOrder(lines: readonly string[], expected: readonly string[]): void {
  assert.deepEqual(lines.filter((line) => expected.includes(line)), expected, `in:\n${lines.join("\n")}`);
}
