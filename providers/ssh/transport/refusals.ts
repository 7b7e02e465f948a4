import { SshError } from "./errors.ts";
import { identityOf, type Route } from "./route.ts";

/** Guards such as fail2ban ban a client after five. */
const MOST_REFUSALS = 3;

/** Limits the logins that a fixed address refuses in a row. A cloud's new machine refuses until it has its keys. */
export class Refusals {
  readonly #refused = new Map<string, SshError[]>();

  async attempt<T>(route: Route, logIn: () => Promise<T>): Promise<T> {
    if (route.machine !== undefined) return await logIn();
    const id = identityOf(route);
    this.#check(id);
    try {
      const connection = await logIn();
      this.#refused.delete(id);
      return connection;
    } catch (error) {
      if (error instanceof SshError && error.kind === "denied") {
        this.#refused.set(id, [error, ...this.#refused.get(id) ?? []]);
        this.#check(id);
      }
      throw error;
    }
  }

  #check(id: string): void {
    const errors = this.#refused.get(id) ?? [];
    if (errors.length < MOST_REFUSALS) return;
    const [{ hop, message }] = errors;
    const problem = `${message.slice(hop.length + 2)} It was tried ${errors.length} times; more could get you banned.`;
    throw new SshError("deniedRepeatedly", hop, problem, { cause: errors[0] });
  }
}
