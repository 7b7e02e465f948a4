import { text } from "davit";
import * as aws from "davit/aws";
import * as random from "davit/random";

const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
const subnets = ["a", "b"].map((zone, n) =>
  aws.subnet(zone, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
);

const password = random.password("db", { length: 32 }).value; // secret; drawn once, kept in state
const db = aws.dbInstance("main", {
  engine: "postgres",
  instanceClass: "db.t4g.micro",
  allocatedStorage: 20,
  subnets, // it makes its own subnet group; or give `subnetGroup`
  username: "app",
  password, // left out, RDS keeps one in Secrets Manager
});
const url = aws.parameter("db-url", {
  name: "/shop/db-url",
  value: text`postgres://app:${password}@${db.endpoint}/app`,
});

const assets = aws.bucket("assets", { versioning: true }); // private and encrypted; its name is drawn unless given
export const files = aws.bucketFolder("assets", { bucket: assets, source: "./public" });

const role = aws.role("web", { trust: "ec2.amazonaws.com", grants: [aws.grant.read(assets), aws.grant.read(url)] });
export const server = aws.instance("web", {
  image: "ami-1e749f67",
  instanceType: "t3.micro",
  subnet: subnets[0],
  role,
});

const zone = aws.hostedZone("main", { name: "shop.example" });
const certificate = aws.certificate("www", { domain: "www.shop.example", zone }); // validates through DNS, and waits
const loadBalancer = aws.loadBalancer("web", { subnets });
const targetGroup = aws.targetGroup("web", { vpc, protocol: "HTTP", port: 8080 });
export const https = aws.listener("https", { loadBalancer, protocol: "HTTPS", port: 443, certificate, targetGroup });
export const records = [
  aws.dnsRecord("www", { zone, name: "www.shop.example", alias: loadBalancer }),
  aws.dnsRecord("spf", { zone, name: "shop.example", type: "TXT", values: ["v=spf1 -all"], ttl: "5m" }),
];
