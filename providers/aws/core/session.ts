/** From settings to clients that are signed in. The provider and state in a bucket each have their own. */
import type { ProviderContext } from "davit/provider";
import { Clients, type Credentials } from "./client.ts";
import { assume, callerOn, defaultRegion, keysInEnvironment, readProfile, type Role, signIn } from "./credentials.ts";
import { openTransport } from "./transport.ts";

export interface SessionSettings {
  readonly region?: string;
  /** For a caller that can use any region. It is used instead of asking the instance metadata, or failing. */
  readonly fallbackRegion?: string;
  readonly profile?: string;
  /** They win over all other ways to sign in. */
  readonly keys?: () => Promise<Credentials>;
  readonly assumeRole?: string | Role;
  readonly endpoint?: string;
}

export interface Session extends Disposable {
  readonly clients: Clients;
  readonly region: string;
}

/** Calls no service. Credentials are fetched by the first call that needs them. */
export async function openSession(settings: SessionSettings, ctx: ProviderContext): Promise<Session> {
  const { env } = ctx;
  const { endpoint, assumeRole, fallbackRegion } = settings;
  const profile = await readProfile(settings.profile, env);
  const region = settings.region ?? await defaultRegion(profile, env, fallbackRegion);

  using stack = new DisposableStack();
  const transport = stack.use(await openTransport(env, env("AWS_CA_BUNDLE") || profile.settings?.ca_bundle));
  const base = { region, endpoint, transport, env, profile: profile.name };
  const keys = settings.keys ?? (settings.profile ? undefined : keysInEnvironment(env));
  const own = new Clients({ ...base, credentials: keys ?? await signIn(profile, base, ctx) });
  const role = typeof assumeRole === "string" ? { roleArn: assumeRole } : assumeRole;
  const clients = role ? new Clients({ ...base, credentials: assume(role, callerOn(own, ctx)) }) : own;
  const opened = stack.move();
  return { clients, region, [Symbol.dispose]: () => opened.dispose() };
}
