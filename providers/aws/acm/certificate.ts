import { derived, echo, identifying, set, sorted, use, z } from "davit/provider";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { dnsName, plainName } from "../route53/names.ts";
import { ZONE_LINK } from "../route53/zones.ts";
import { listCertificates } from "./lookup.ts";
import { acm } from "./service.ts";
import { checkZones, failureOf, isValidated, validate } from "./validation.ts";

const name = dnsName.regex(/^[^_]+\.[^_]+$/, 'Takes a full domain name without underscores, such as "example.com"');
const zone = use("aws.hostedZone", ZONE_LINK);

const props = z.strictObject({
  domain: identifying(name.max(64, "Takes up to 64 characters. Put a longer name in alternativeNames")),
  alternativeNames: set(name).default([]).describe("More names that it covers."),
  keyAlgorithm: z.enum(["RSA_2048", "EC_prime256v1", "EC_secp384r1"]).default("RSA_2048"),
  zone: zone.optional().describe("The public zone that gets the validation records. Left out, you add them yourself."),
  extraZones: set(zone).default([]).describe("For names that are not in `zone`."),
  tags,
  validated: derived(z.boolean()),
});

type Props = z.output<typeof props>;

export const certificate = defineTagged({
  type: "aws.certificate",
  description: "A public TLS certificate that ACM issues and renews. It is validated through DNS. Its id is its ARN.",
  props,
  outputs: z.object({ arn: z.string(), domain: echo(z.string()) }),
  normalize: { alternativeNames: (names, { props }) => names.filter((each) => each !== props.domain) },
  resolve: {
    validated: {
      from: ["domain", "alternativeNames", "zone", "extraZones"],
      run: (ctx, props) => checkZones(ctx, props).then(() => true),
    },
  },
  tagging: {
    add: (ctx, { id }, tags) => acm(ctx, "AddTagsToCertificate", { CertificateArn: id, Tags: tagList(tags) }),
    remove: (ctx, { id }, keys) =>
      acm(ctx, "RemoveTagsFromCertificate", { CertificateArn: id, Tags: keys.map((Key) => ({ Key })) }),
  },
  async get(ctx, { id: CertificateArn, props }) {
    const [described, tagged] = await Promise.all([
      acm.get(ctx, "DescribeCertificate", { CertificateArn }),
      acm.get(ctx, "ListTagsForCertificate", { CertificateArn }),
    ]);
    const detail = described?.Certificate;
    if (!detail || !tagged) return undefined;
    const { DomainName, SubjectAlternativeNames = [], KeyAlgorithm } = detail;
    // For a few seconds after the request, ACM returns only the ARN.
    if (!DomainName) return { props: {}, tags: tagged.Tags, pending: "requested" };
    const domain = plainName(DomainName);
    return {
      props: {
        domain,
        alternativeNames: sorted(SubjectAlternativeNames.map(plainName).filter((each) => each !== domain)),
        // ACM takes "RSA_2048", and returns "RSA-2048".
        keyAlgorithm: KeyAlgorithm?.replace("-", "_") as Props["keyAlgorithm"],
        validated: await isValidated(ctx, detail, props),
      },
      outputs: { arn: CertificateArn, domain },
      tags: tagged.Tags,
      broken: failureOf(detail),
    };
  },
  async all(ctx, search) {
    const ids = (await listCertificates(ctx)).map(({ CertificateArn }) => CertificateArn!);
    return withTags(
      ids,
      search,
      async (CertificateArn) => (await acm.get(ctx, "ListTagsForCertificate", { CertificateArn }))?.Tags,
    );
  },
  async create(ctx, intent) {
    const { domain, alternativeNames, keyAlgorithm } = intent.props;
    const { CertificateArn } = await acm(ctx, "RequestCertificate", {
      DomainName: domain,
      SubjectAlternativeNames: alternativeNames.length > 0 ? alternativeNames : undefined,
      KeyAlgorithm: keyAlgorithm,
      ValidationMethod: "DNS",
      IdempotencyToken: intent.token.replaceAll("-", ""),
      Tags: tagList(creationTags(ctx, intent)),
    });
    return { id: CertificateArn! };
  },
  handlers: {
    validation: {
      keys: ["zone", "extraZones", "validated"],
      run: (ctx, { id, props }) => validate(ctx, id, props),
    },
  },
  delete: async (ctx, { id }) => void await acm.remove(ctx, "DeleteCertificate", { CertificateArn: id }),
});
