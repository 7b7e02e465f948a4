// `deno task test:vm`: the types that change a system, on a real one.
import * as ssh from "davit/ssh";
import { nameOf, verifyContract } from "davit/testing";
import { startGuest } from "../harness/guest/mod.ts";
import { systemContracts } from "../providers/ssh/system/contracts.ts";
import type { Machine } from "../providers/ssh/system/machine.ts";
import { webService } from "./web_service.ts";

Deno.test("a Debian guest", async (t) => {
  await using guest = await startGuest();
  await webService(t, guest);

  async function machine(): Promise<Machine> {
    const scratch = (await guest.root("scratch=$(mktemp -d) && chmod 755 $scratch && echo $scratch")).trim();
    const host = () => ssh.host("guest", guest.login);
    return { host, root: guest.root, scratch, canChown: true, [Symbol.asyncDispose]: () => Promise.resolve() };
  }
  for (const each of systemContracts(machine)) {
    await t.step(`${nameOf(each)} passes the contract`, async () => void await verifyContract(each));
  }
});
