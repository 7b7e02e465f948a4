import type { ModifyListenerInput } from "@aws-sdk/client-elastic-load-balancing-v2";
import { type Claim, derived, difference, echo, set, setting, slot, z } from "davit/provider";
import { inside } from "../core/links.ts";
import { report } from "../core/schemas.ts";
import { tags } from "../core/tags.ts";
import {
  ACTION_KEYS,
  actionShape,
  actionsInput,
  changedActions,
  checkAction,
  GROUP_STILL_TAKEN,
  groupClaims,
  readActions,
} from "./actions.ts";
import { listeners } from "./catalog.ts";
import {
  certificate,
  certificateArn,
  changeCertificates,
  extrasAmong,
  listedCertificates,
  NEW_CERTIFICATE,
} from "./certificates.ts";
import { defineElb, markedTags } from "./define.ts";
import { elb } from "./service.ts";
import { isHttp, port, protocol } from "./values.ts";

/** The API's own default still allows TLS 1.0. */
const POLICY = "ELBSecurityPolicy-TLS13-1-2-2021-06";

const props = z.strictObject({
  loadBalancer: inside("loadBalancer", { vanishes: true, startsEmpty: true }),
  protocol,
  port,
  ...actionShape,
  certificate: setting(certificate).optional()
    .describe("For HTTPS and TLS: a certificate, an ARN, or `{ domain }`, which every plan looks up in ACM."),
  extraCertificates: setting(set(certificate)).optional().describe("Offered to clients that ask for their names."),
  certificateArn: derived(z.string().optional()),
  extraCertificateArns: derived(z.array(z.string()).optional()),
  sslPolicy: z.string().min(1).optional().describe(`For HTTPS and TLS. Default: ${POLICY}.`),
  alpnPolicy: z.enum(["HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred"]).optional().describe("For TLS."),
  tags,
}).superRefine(checkAction).superRefine((p, ctx) => {
  const secure = isSecure(p.protocol);
  const [onlySecure, onlyHttp] = ["HTTPS or TLS", "HTTP or HTTPS"].map((them) => `Only an ${them} listener takes this`);
  report(ctx, [
    [secure && !p.certificate, "certificate", `A listener for ${p.protocol} needs a certificate`],
    [!secure && Boolean(p.certificate), "certificate", onlySecure],
    [!secure && Boolean(p.extraCertificates?.length), "extraCertificates", onlySecure],
    [!secure && Boolean(p.sslPolicy), "sslPolicy", onlySecure],
    [p.protocol !== "TLS" && Boolean(p.alpnPolicy), "alpnPolicy", "Only a TLS listener takes this"],
    [!isHttp(p.protocol) && Boolean(p.redirect), "redirect", onlyHttp],
    [!isHttp(p.protocol) && Boolean(p.fixedResponse), "fixedResponse", onlyHttp],
    [secure && p.redirect?.protocol === "HTTP", "redirect.protocol", "AWS does not redirect from HTTPS to HTTP"],
  ]);
});

type Props = z.output<typeof props>;

const SETTINGS = ["protocol", "port", ...ACTION_KEYS, "certificateArn", "sslPolicy", "alpnPolicy"] as const;
const retry = [NEW_CERTIFICATE, GROUP_STILL_TAKEN];

export const listener = defineElb({
  type: "aws.listener",
  description: "A port of a load balancer, and what is done with the traffic that no rule takes. Its id is its ARN.",
  catalog: listeners,
  props,
  outputs: z.object({ arn: z.string(), port: echo(z.int()) }),
  resolve: {
    certificateArn: { from: ["certificate"], run: (ctx, p) => p.certificate && certificateArn(ctx, p.certificate) },
    extraCertificateArns: {
      from: ["extraCertificates", "certificateArn"],
      run: async (ctx, { extraCertificates: extras, certificateArn: main }) =>
        extras && extrasAmong(await Promise.all(extras.map((each) => certificateArn(ctx, each))), main),
    },
  },
  claims: (p) => [portOn(p.loadBalancer, p.port), ...groupClaims(p.loadBalancer, p)],
  provides: (p) => [portOn(p.loadBalancer, p.port)],
  locate: (ctx, p) => listeners.locate(ctx, ({ Port }) => Port === p.port, p.loadBalancer),
  async view(item, { id, props, wants }, ctx) {
    const main = item.Certificates?.at(0)?.CertificateArn;
    const listed = main && wants("extraCertificateArns") ? await listedCertificates(ctx, id) : [];
    return {
      props: {
        loadBalancer: item.LoadBalancerArn,
        protocol: item.Protocol as Props["protocol"],
        port: item.Port,
        ...readActions(item.DefaultActions, props),
        certificateArn: main,
        extraCertificateArns: extrasAmong(listed, main),
        sslPolicy: item.SslPolicy,
        alpnPolicy: item.AlpnPolicy?.find((policy) => policy !== "None") as Props["alpnPolicy"],
      },
      outputs: { port: item.Port },
    };
  },
  async create(ctx, intent) {
    const { props } = intent;
    const { Listeners } = await elb(ctx, "CreateListener", {
      LoadBalancerArn: props.loadBalancer,
      Protocol: props.protocol,
      Port: props.port,
      DefaultActions: actionsInput(props),
      ...security(props),
      Tags: markedTags(ctx, intent),
    }, { retry });
    const arn = Listeners![0].ListenerArn!;
    return { id: arn, outputs: { arn, port: props.port } };
  },
  sets: SETTINGS,
  handlers: {
    // One call, since a protocol, its certificate and its target group are valid only together.
    settings: {
      keys: [...SETTINGS, "extraCertificateArns"],
      async run(ctx, update) {
        const { id, before, planned, props, changed, wants } = update;
        const managesExtras = isSecure(props.protocol) && wants("extraCertificateArns");
        const wanted = managesExtras ? props.extraCertificateArns : [];
        const { added } = difference(before.extraCertificateArns, wanted);
        // If possible, add to the list first, so that the old default certificate is served throughout.
        const [early, late] = isSecure(before.protocol) ? [added, []] : [[], added];
        await changeCertificates(ctx, "Add", id, early);
        if (SETTINGS.some(changed)) {
          await elb(ctx, "ModifyListener", {
            ListenerArn: id,
            Protocol: props.protocol,
            Port: props.port,
            DefaultActions: await changedActions(update, async () => (await listeners.get(ctx, id))?.DefaultActions),
            ...security(props, before),
          }, { retry });
        }
        await changeCertificates(ctx, "Add", id, late);
        const listed = managesExtras ? extrasAmong(await listedCertificates(ctx, id), props.certificateArn) : [];
        const shown = [planned.certificateArn, ...planned.extraCertificateArns ?? []];
        const { removed } = difference(listed.filter((arn) => shown.includes(arn)), wanted);
        await changeCertificates(ctx, "Remove", id, removed);
        return { outputs: { port: props.port } };
      },
    },
  },
  delete: async (ctx, { id }) => void await elb.remove(ctx, "DeleteListener", { ListenerArn: id }),
});

export function portOn(balancer: unknown, port: unknown): Claim {
  return slot("port", balancer, port);
}

function isSecure(protocol: string | undefined): boolean {
  return protocol === "HTTPS" || protocol === "TLS";
}

function security(
  { protocol, certificateArn, sslPolicy = POLICY, alpnPolicy }: Props,
  before: Partial<Props> = {},
): Pick<ModifyListenerInput, "Certificates" | "SslPolicy" | "AlpnPolicy"> {
  if (!isSecure(protocol)) return {};
  const AlpnPolicy = alpnPolicy ? [alpnPolicy] : before.alpnPolicy && ["None"];
  return { Certificates: [{ CertificateArn: certificateArn }], SslPolicy: sslPolicy, AlpnPolicy };
}
