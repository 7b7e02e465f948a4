// A whole web service: servers behind HTTPS, with a database, a bucket, a role, a domain and its certificate.
// docs/web-service.md walks through it.
//
//   davit apply --stage staging
//   davit apply --stage production
import { deployment, run, text, z } from "davit";
import * as aws from "davit/aws";
import * as random from "davit/random";

const vars = { domain: z.string(), image: z.string().optional() };
const stages = {
  staging: { vars: { domain: "staging.shop.example" } },
  production: { vars: { domain: "shop.example" } },
};
const providers = [aws.config({ region: "us-east-1" })];
const amazonLinux = { owner: "amazon", name: "al2023-ami-2023.*-x86_64" };
const ANYWHERE = "0.0.0.0/0";

export default deployment({ name: "shop", vars, stages, providers }, ({ stage, vars: { domain, image } }) => {
  const isProduction = stage === "production";

  // The network. Only the web subnets have a route out, and each tier lets in only the one before it.
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const tier = (name: string, block: number) =>
    ["a", "b"].map((zone, n) =>
      aws.subnet(`${name}-${zone}`, { vpc, cidrBlock: `10.0.${block + n}.0/24`, availabilityZone: `us-east-1${zone}` })
    );
  const [web, data] = [tier("web", 0), tier("data", 10)];
  const routeTable = aws.routeTable("web", { vpc });
  const routing = [
    aws.route("out", { routeTable, destination: ANYWHERE, target: aws.internetGateway("main", { vpc }) }),
    web.map((subnet, n) => aws.routeTableAssociation(`web-${n}`, { subnet, routeTable })),
  ];
  const edgeGroup = aws.securityGroup("edge", { vpc, ingress: [{ protocol: "tcp", port: 443, cidr: ANYWHERE }] });
  const webGroup = aws.securityGroup("web", { vpc, ingress: [{ protocol: "tcp", port: 8080, group: edgeGroup }] });
  const dataGroup = aws.securityGroup("data", { vpc, ingress: [{ protocol: "tcp", port: 5432, group: webGroup }] });

  // The data. To change the password, raise the number in `triggers`.
  const password = random.password("db", { triggers: [1] }).value;
  const db = aws.dbInstance("main", {
    engine: "postgres",
    engineVersion: "16",
    instanceClass: "db.t4g.micro",
    allocatedStorage: 20,
    subnets: data,
    securityGroups: [dataGroup],
    username: "app",
    password,
    multiAz: isProduction,
    deletionProtection: isProduction,
  });
  const dbUrl = aws.parameter("db-url", {
    name: `/shop/${stage}/db-url`,
    value: text`postgres://app:${password}@${db.endpoint}/app`,
  });
  const assets = aws.bucket("assets", { versioning: true });
  const files = aws.bucketFolder("assets", { bucket: assets, source: "./public" });

  // The servers. Their script stands in for your application, and follows the bucket.
  const role = aws.role("web", { trust: "ec2.amazonaws.com", grants: [aws.grant.read(assets), aws.grant.read(dbUrl)] });
  const userData = text`#!/bin/sh
mkdir -p /srv/app
systemd-run --on-active=1 --on-unit-active=60 aws s3 sync --delete s3://${assets.name} /srv/app
systemd-run --unit=app --property=DynamicUser=yes python3 -m http.server 8080 --directory /srv/app
`;
  const machine = { image: image ?? amazonLinux, instanceType: "t3.micro", role, userData, publicIp: true };
  const targetGroup = aws.targetGroup("web", { vpc, protocol: "HTTP", port: 8080 });
  const servers = web.slice(0, isProduction ? 2 : 1).map((subnet, n) => {
    const target = aws.instance(`web-${n}`, { ...machine, subnet, securityGroups: [webGroup] });
    return aws.targetAttachment(`web-${n}`, { targetGroup, target });
  });

  // The way in.
  const zone = aws.hostedZone("main", { name: domain });
  const certificate = aws.certificate("main", { domain, zone });
  const loadBalancer = aws.loadBalancer("web", {
    scheme: "internet-facing",
    subnets: web,
    securityGroups: [edgeGroup],
  });
  const https = aws.listener("https", { loadBalancer, protocol: "HTTPS", port: 443, certificate, targetGroup });
  const record = aws.dnsRecord("main", { zone, name: domain, alias: loadBalancer });

  return { routing, files, servers, https, record, nameServers: zone.nameServers, url: `https://${domain}` };
});

if (import.meta.main) run(import.meta);
