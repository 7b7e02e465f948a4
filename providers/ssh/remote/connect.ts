/** From a route as state keeps it to a link. */
import { canonical, DavitError, localPath, type Verdict } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { HostKeyError, SshError } from "../transport/errors.ts";
import type { Link, Route } from "../transport/mod.ts";
import { nameOf } from "../transport/route.ts";

/** The route as the transport takes it, with absolute paths. */
export function usableRoute(ctx: SshContext, route: Route | undefined): Route {
  if (!route) throw new DavitError("An id does not say how to reach a host. Give the ssh.host itself.");
  if (!route.address) {
    throw new DavitError(
      `The machine ${route.machine} has no ${route.via ? "private" : "public"} address. ` +
        "Start it if it is stopped, or give its ssh.host an `address` or a bastion as `via`.",
    );
  }
  const absolute = (path?: string): string | undefined => path && localPath(ctx, path);
  const { identityFile, certificate, agent, configFile, knownHosts, via } = route;
  return {
    ...route,
    identityFile: absolute(identityFile),
    certificate: certificate?.includes("-cert-v01@openssh.com ") ? certificate : absolute(certificate),
    agent: typeof agent === "string" ? absolute(agent) : agent,
    configFile: absolute(configFile),
    knownHosts: absolute(knownHosts),
    via: via && usableRoute(ctx, via),
  };
}

/** The shared link to a host. */
export function connect(ctx: SshContext, route: Route | undefined): Promise<Link> {
  const usable = usableRoute(ctx, route);
  // The transport has deadlines of its own, with better messages.
  const spec = { name: "ssh", kind: "read", timeout: Infinity, classify } as const;
  const open = (): Promise<Link> => ctx.call(spec, (signal) => ctx.client.link(usable, signal));
  // A plan waits only once for a host that does not answer.
  return ctx.refreshing ? ctx.shared(`link ${canonical({ ...route, acceptsNewHops: undefined })}`, open) : open();
}

/** Whether a machine has no address any more, or another machine answers at it. */
export async function hasLostAddress(ctx: SshContext, route: Route | undefined): Promise<boolean> {
  if (route?.address === "") return true;
  return await connect(ctx, route).then(() => false, (error) => isOtherKey(error, route!));
}

/** Whether `connect` failed because the host itself, and not a bastion, showed a key that is not trusted. */
export function isOtherKey(error: unknown, route: Route): boolean {
  return error instanceof Error && error.cause instanceof HostKeyError && error.cause.hop === nameOf(route);
}

/** A link that broke is worth another try. A host that does not answer has had its time. */
export function classify(error: unknown): Verdict {
  return error instanceof SshError && (error.kind === "lost" || error.kind === "busy") ? "unknown" : "fatal";
}
