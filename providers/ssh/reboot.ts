import { borrowed, defineResource, type Intent, setting, triggers, z } from "davit/provider";
import { type Boot, rebootHost } from "./boot.ts";
import { onHost, sudo } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";

const props = z.strictObject({
  ...onHost,
  boot: borrowed<Boot>("host", "boot"),
  triggers: triggers().default([]).describe("The host reboots again when one of these values or resources changes."),
  sudo: setting(sudo).describe("Run the host's `rebootCommand` through sudo. The default command already does."),
});

export const reboot = defineResource({
  type: "ssh.reboot",
  description: "Reboots a host once, and again whenever its triggers change. It is done when the host is ready again.",
  provider,
  props,
  outputs: z.object({ bootId: z.string().describe("Of the boot that followed.") }),
  lag: 0,
  reboots: true,
  create: async (ctx, intent) => ({ id: `${intent.props.host}:${intent.token}`, ...await run(ctx, intent) }),
  sets: ["triggers"],
  handlers: { reboot: { keys: ["triggers"], reboots: true, affects: ["bootId"], run } },
});

async function run(ctx: SshContext, intent: Intent<z.output<typeof props>>): Promise<{ outputs: { bootId: string } }> {
  const { route, boot, sudo } = intent.props;
  return { outputs: { bootId: await rebootHost(ctx, route, boot ?? {}, sudo) } };
}
