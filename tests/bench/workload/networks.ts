// What the benchmark deploys. networks.tf says the same to OpenTofu, and floor.ts to the bare SDK.
import * as aws from "davit/aws";

export const RESOURCES_PER_NETWORK = 20;

const ZONES = ["a", "b", "c", "a", "b", "c"];
const PORTS = [8000, 8001, 8002, 8003];

function network(index: number, revision: string) {
  const name = `net${index}`;
  const vpc = aws.vpc(name, { cidrBlock: `10.${index}.0.0/16`, tags: { Name: name, Revision: revision } });
  const gateway = aws.internetGateway(name, { vpc });
  const routeTable = aws.routeTable(name, { vpc });
  const route = aws.route(name, { routeTable, destination: "0.0.0.0/0", target: gateway });
  const subnets = ZONES.map((zone, i) =>
    aws.subnet(`${name}-${i}`, { vpc, cidrBlock: `10.${index}.${i}.0/24`, availabilityZone: `us-east-1${zone}` })
  );
  const associations = subnets.map((subnet, i) => aws.routeTableAssociation(`${name}-${i}`, { subnet, routeTable }));
  const groups = PORTS.map((port) =>
    aws.securityGroup(`${name}-${port}`, { vpc, ingress: [{ protocol: "tcp", port, cidr: "10.0.0.0/8" }] })
  );
  return [route, associations, groups];
}

/** `revision` is a tag of the first VPC. */
export function networks(count: number, revision = "1") {
  return { networks: Array.from({ length: count }, (_, i) => network(i, i === 0 ? revision : "1")) };
}
