import {
  access,
  borrowed,
  DavitError,
  defineResource,
  derived,
  echo,
  type Live,
  parent,
  sensitive,
  type Subject,
  use,
  z,
} from "davit/provider";
import { type Boot, firstContact, rebootHost } from "./boot.ts";
import { pinsOf, recognise, withKey } from "./contact.ts";
import { limit, shellText } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { connect } from "./remote/connect.ts";
import { readEach } from "./remote/probe.ts";
import type { Pins, Route } from "./transport/mod.ts";

const word = shellText.min(1);
const way = <S extends z.ZodType>(schema: S, about: string): z.ZodOptional<S> =>
  access(schema).optional().describe(about);

const props = z.strictObject({
  machine: parent<string>([], { vanishes: true, serves: true }).optional().describe(
    "An instance of any provider. It supplies the address, and the host is replaced when it is.",
  ),
  via: access(use("ssh.host")).optional().describe("The bastion. It may have a `via` of its own."),
  address: way(word, "A name, an IP address or an alias in `configFile`. Default: the machine's, private with `via`."),
  port: way(z.int().min(1).max(65535), "Default: 22."),
  user: way(word, "Default: the configured user, or the local one."),
  identityFile: way(word, "A private key's file. With no key given, the agent and the keys in ~/.ssh are tried."),
  privateKey: way(sensitive(word), "The text of a private key."),
  passphrase: way(sensitive(word), "Unlocks the key."),
  certificate: way(word, "A user certificate, as a path or as text. Default: `identityFile` + `-cert.pub`."),
  agent: way(z.union([z.boolean(), word]), "An agent's socket, true for SSH_AUTH_SOCK, or false for none."),
  configFile: way(word, "An OpenSSH client configuration. ~/.ssh/config is read only when it is named here."),
  options: way(
    z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])),
    "OpenSSH options, such as ProxyCommand. They win over `configFile`.",
  ),
  hostKey: way(word, "The host's public key, or several, one a line. It wins over `knownHosts` and over the pin."),
  knownHosts: way(
    word,
    "Verifies the first contact, and is never written. Default: ~/.ssh/known_hosts, without `machine`.",
  ),
  machineId: way(
    z.union([word, z.literal(false)]),
    "The content of /etc/machine-id, after it was changed on purpose. It wins over the pin; false checks none.",
  ),
  connectTimeout: way(limit, "For one connection and its login. Default: 30s."),
  livenessTimeout: way(limit, "How long the server may leave pings unanswered. It limits no command. Default: 60s."),
  ready: way(word, "A shell line that succeeds once the machine is usable, after first contact and each reboot."),
  bootTimeout: way(limit, "For a login and `ready`. Default: 10m; 1m at first contact with no `machine` or `ready`."),
  rebootCommand: way(word, "Default: `shutdown -r now`, through sudo unless the user is root."),
  bootIdCommand: way(word, "Prints something that differs at each boot. Default: the kernel's boot id."),
  publicIp: borrowed<string | undefined>("machine", "publicIp"),
  privateIp: borrowed<string | undefined>("machine", "privateIp"),
  viaRoute: borrowed<Route | undefined>("via", "route"),
  forcedReboots: derived(z.int().optional()),
}).refine(({ address, machine }) => address !== undefined || machine !== undefined, {
  path: ["address"],
  error: "Takes a name or an IP address, unless `machine` is given",
});

const outputs = z.object({
  address: echo(z.string()).describe("The one that Davit connects to."),
  machine: echo(z.string().optional()).describe("The machine's id."),
  privateIp: echo(z.string().optional()).describe("The machine's private address."),
  pins: z.custom<Pins>().describe("The host keys and the machine id that are pinned.").meta({ internal: true }),
  route: access(z.custom<Route>()).describe("How the things on this host reach it.").meta({ internal: true }),
  boot: access(z.custom<Boot>()).describe("How it is rebooted.").meta({ internal: true }),
});

type Props = z.output<typeof props>;
export type HostOutputs = z.output<typeof outputs>;

export const host = defineResource({
  type: "ssh.host",
  description: "A machine that is reached over SSH. Creating it waits for a login; deleting it changes nothing there.",
  provider,
  props,
  outputs,
  lag: 0,
  resolve: {
    // A count and not a time, so that a saved plan comes out the same when it is applied.
    forcedReboots: {
      from: [],
      run(_ctx, _props, { current, request }): number | undefined {
        const count = current?.props.forcedReboots;
        return current && request === "reboot" ? (count ?? 0) + 1 : count;
      },
    },
  },
  read: (ctx, hosts) => readEach(hosts, (subject) => read(ctx, subject)),
  async create(ctx, { props, token }) {
    const route = routeOf(props);
    const pins = await pinsOf(ctx, route, await firstContact(ctx, route, props), props.machineId);
    // The id is random. Only the machine itself can prove that two hosts are the same.
    return { id: `host-${token.replaceAll("-", "").slice(0, 12)}`, outputs: outputsOf(props, { ...route, pins }) };
  },
  sets: ["forcedReboots"],
  handlers: {
    reboot: {
      keys: ["forcedReboots"],
      reboots: true,
      run: async (ctx, { props, outputs }) => void await rebootHost(ctx, routeOf(props, outputs.pins), props),
    },
  },
});

/** A plan only logs in, to see which machine answers. A host that is being adopted has no pins yet. */
async function read(ctx: SshContext, subject: Subject<Props, HostOutputs>): Promise<Live<Props, HostOutputs>> {
  const { props, props: { machineId, forcedReboots }, outputs, isForced } = subject;
  const first = routeOf(props);
  const declared = { ...first, pins: outputs.pins ?? await pinsOf(ctx, first, await connect(ctx, first), machineId) };
  const { route, ...verdict } = ctx.refreshing
    ? await recognise(ctx, declared, outputs.route ?? declared, { machineId, thorough: Boolean(isForced) })
    : { route: withKey(declared) };
  // Reporting the count keeps an interrupted forced reboot from being repeated.
  return { ...verdict, props: { forcedReboots }, outputs: outputsOf(props, route) };
}

function outputsOf(props: Props, route: Route): HostOutputs {
  const { machine, privateIp, ready, bootTimeout, rebootCommand, bootIdCommand } = props;
  const boot = { ready, bootTimeout, rebootCommand, bootIdCommand };
  return { address: route.address, machine, privateIp, pins: route.pins!, route, boot };
}

/** The address is empty while the machine has none. That is an error only for what has to reach it. */
function routeOf(props: Props, pins?: Pins): Route {
  const { machine, via, viaRoute, port, user, configFile, options, connectTimeout, livenessTimeout } = props;
  const { identityFile, privateKey, passphrase, certificate, agent, hostKey, knownHosts } = props;
  // A bastion that cannot be followed must never mean a direct connection.
  if (via && !viaRoute) {
    throw new DavitError("An id does not say how to reach a bastion. Give `via` the ssh.host itself.");
  }
  return {
    address: props.address ?? (via ? props.privateIp : props.publicIp) ?? "",
    machine,
    port,
    user,
    configFile,
    options,
    connectTimeout,
    livenessTimeout,
    identityFile,
    privateKey,
    passphrase,
    certificate,
    agent,
    hostKey,
    knownHosts,
    pins,
    via: via ? viaRoute?.successor ?? viaRoute : undefined,
  };
}
