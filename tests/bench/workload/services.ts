// Copies of a whole web service. services.tf says the same to OpenTofu.
import { deployment, scope, text, z } from "davit";
import * as aws from "davit/aws";
import * as random from "davit/random";

export function webService(name: string) {
  const domain = `${name}.example`;
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const subnets = ["a", "b"].map((zone, n) =>
    aws.subnet(zone, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
  );

  const password = random.password("db", { length: 32 }).value;
  const db = aws.dbInstance("main", {
    engine: "postgres",
    instanceClass: "db.t4g.micro",
    allocatedStorage: 20,
    subnets,
    username: "app",
    password,
  });
  const value = text`postgres://app:${password}@${db.endpoint}/app`;
  const url = aws.parameter("db-url", { name: `/${name}/db-url`, value });

  const assets = aws.bucket("assets", { versioning: true });
  aws.bucketFolder("assets", { bucket: assets, source: "./public" });

  const role = aws.role("web", { trust: "ec2.amazonaws.com", grants: [aws.grant.read(assets), aws.grant.read(url)] });
  aws.instance("web", { image: "ami-1e749f67", instanceType: "t3.micro", subnet: subnets[0], role });

  const zone = aws.hostedZone("main", { name: domain });
  const certificate = aws.certificate("www", { domain: `www.${domain}`, zone });
  const loadBalancer = aws.loadBalancer("web", { subnets });
  const targetGroup = aws.targetGroup("web", { vpc, protocol: "HTTP", port: 8080 });
  aws.listener("https", { loadBalancer, protocol: "HTTPS", port: 443, certificate, targetGroup });
  aws.dnsRecord("www", { zone, name: `www.${domain}`, alias: loadBalancer });
  aws.dnsRecord("spf", { zone, name: domain, type: "TXT", values: ["v=spf1 -all"], ttl: "5m" });
  return { vpc, subnets };
}

export default deployment({ name: "bench", vars: { copies: z.number() } }, ({ vars }) => ({
  services: Array.from({ length: vars.copies }, (_, n) => scope(`shop${n}`, () => webService(`shop${n}`))),
}));
