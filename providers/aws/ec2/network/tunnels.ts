/** A VPN connection's two tunnels: their options, and which of them is the first. */
import type { TunnelOption, VpnConnection, VpnTunnelOptionsSpecification } from "@aws-sdk/client-ec2";
import { chosen, equal, ipv4Cidr, sensitive, set, sorted, z } from "davit/provider";

const CIPHERS = ["AES128", "AES256", "AES128-GCM-16", "AES256-GCM-16"] as const;
const DIGESTS = ["SHA1", "SHA2-256", "SHA2-384", "SHA2-512"] as const;
const GROUPS = [2, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24];
const IKE_VERSIONS = ["ikev1", "ikev2"] as const;

const choices = <S extends z.ZodType>(item: S): z.ZodArray<S> => set(item).min(1);

export const tunnelOptions = z.strictObject({
  insideCidr: ipv4Cidr.regex(/^169\.254\..*\/30$/, "Takes a /30 within 169.254.0.0/16"),
  ikeVersions: choices(z.enum(IKE_VERSIONS)),
  phase1EncryptionAlgorithms: choices(z.enum(CIPHERS)),
  phase2EncryptionAlgorithms: choices(z.enum(CIPHERS)),
  phase1IntegrityAlgorithms: choices(z.enum(DIGESTS)),
  phase2IntegrityAlgorithms: choices(z.enum(DIGESTS)),
  phase1DhGroupNumbers: choices(z.int().positive()),
  phase2DhGroupNumbers: choices(z.int().positive()),
  phase1LifetimeSeconds: z.int().min(900).max(28800),
  phase2LifetimeSeconds: z.int().min(900).max(3600),
  rekeyMarginTimeSeconds: z.int().min(60).max(1800),
  rekeyFuzzPercentage: z.int().min(0).max(100),
  replayWindowSize: z.int().min(64).max(2048),
  dpdTimeoutSeconds: z.int().min(30),
  dpdTimeoutAction: z.enum(["clear", "none", "restart"]),
  startupAction: z.enum(["add", "start"]),
}).partial().default({});

export const preSharedKey = sensitive(chosen(
  z.string().regex(/^(?!0)[\w.]{8,64}$/, "Takes 8 to 64 letters, digits, dots and underscores, and no 0 first"),
)).optional().describe("Left out, AWS chooses one.");

/** All the settings of one tunnel. */
export type Settings = z.output<typeof tunnelOptions> & { preSharedKey?: string };
type Key = keyof Settings;

/** Each setting's name in a request, and AWS's default for it. Without a default, AWS chooses a value. */
const WIRE: Record<Key, readonly [name: keyof VpnTunnelOptionsSpecification, fallback?: unknown]> = {
  preSharedKey: ["PreSharedKey"],
  insideCidr: ["TunnelInsideCidr"],
  ikeVersions: ["IKEVersions", IKE_VERSIONS],
  phase1EncryptionAlgorithms: ["Phase1EncryptionAlgorithms", CIPHERS],
  phase2EncryptionAlgorithms: ["Phase2EncryptionAlgorithms", CIPHERS],
  phase1IntegrityAlgorithms: ["Phase1IntegrityAlgorithms", DIGESTS],
  phase2IntegrityAlgorithms: ["Phase2IntegrityAlgorithms", DIGESTS],
  phase1DhGroupNumbers: ["Phase1DHGroupNumbers", GROUPS],
  phase2DhGroupNumbers: ["Phase2DHGroupNumbers", [5, ...GROUPS]],
  phase1LifetimeSeconds: ["Phase1LifetimeSeconds", 28800],
  phase2LifetimeSeconds: ["Phase2LifetimeSeconds", 3600],
  rekeyMarginTimeSeconds: ["RekeyMarginTimeSeconds", 270],
  rekeyFuzzPercentage: ["RekeyFuzzPercentage", 100],
  replayWindowSize: ["ReplayWindowSize", 1024],
  dpdTimeoutSeconds: ["DPDTimeoutSeconds", 30],
  dpdTimeoutAction: ["DPDTimeoutAction", "clear"],
  startupAction: ["StartupAction", "add"],
};

function keysOf(settings: Settings): Key[] {
  return (Object.keys(settings) as Key[]).filter((key) => settings[key] !== undefined);
}

/** AWS leaves out of its reply what was never set. */
function valueOf(tunnel: TunnelOption, key: Key): unknown {
  const [name, fallback] = WIRE[key];
  const value = tunnel[name.replace("IKE", "Ike").replace("DPD", "Dpd") as keyof TunnelOption];
  if (!Array.isArray(value) || value.length === 0) return normal(Array.isArray(value) ? fallback : value ?? fallback);
  return sorted(value.map((item) => (item as { Value: unknown }).Value));
}

function normal(value: unknown): unknown {
  return Array.isArray(value) ? sorted(value) : value;
}

/** What the tunnel has for the settings that are declared. */
export function readSettings(tunnel: TunnelOption, declared: Settings): Settings {
  return Object.fromEntries(keysOf(declared).map((key) => [key, valueOf(tunnel, key)]));
}

/** The options in which a tunnel departs from AWS's defaults, with the addresses inside it. */
export function ownOptions(tunnel: TunnelOption): Settings {
  const keys = (Object.keys(WIRE) as Key[])
    .filter((key) => key !== "preSharedKey" && !equal(valueOf(tunnel, key), normal(WIRE[key][1])));
  return Object.fromEntries(keys.map((key) => [key, valueOf(tunnel, key)]));
}

export function requestFor(settings: Settings): VpnTunnelOptionsSpecification {
  return Object.fromEntries(
    keysOf(settings).map((key) => {
      const value = settings[key];
      return [WIRE[key][0], Array.isArray(value) ? value.map((Value) => ({ Value })) : value];
    }),
  );
}

/** The settings of `after` that the tunnel lacks. A setting that only `before` has goes back to its default. */
export function lacking(tunnel: TunnelOption, before: Settings, after: Settings): Settings {
  const wanted = keysOf({ ...before, ...readSettings(tunnel, after) })
    .map((key) => [key, after[key] ?? normal(WIRE[key][1])] as const);
  return Object.fromEntries(
    wanted.filter(([key, value]) => value !== undefined && !equal(value, valueOf(tunnel, key))),
  );
}

/**
 * AWS lists the tunnels in no fixed order. They are told apart by the first one's outside address, which never changes,
 * and until that is known, by how well they fit what was asked for.
 */
export function tunnelsOf(
  { Options }: VpnConnection,
  firstAddress: string | undefined,
  declared: readonly Settings[],
): TunnelOption[] {
  const tunnels = (Options?.TunnelOptions ?? [])
    .toSorted((a, b) => String(a.OutsideIpAddress).localeCompare(String(b.OutsideIpAddress)));
  const misfit = (order: TunnelOption[]): number =>
    order.flatMap((tunnel, i) => keysOf(lacking(tunnel, {}, declared[i]))).length;
  const known = tunnels.findIndex(({ OutsideIpAddress }) => firstAddress && OutsideIpAddress === firstAddress);
  const isReversed = known >= 0 ? known === 1 : misfit(tunnels.toReversed()) < misfit(tunnels);
  return isReversed ? tunnels.toReversed() : tunnels;
}
