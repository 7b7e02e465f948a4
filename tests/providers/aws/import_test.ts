import { catalogOf, identify } from "../../../lib/import/catalog.ts";
import { importer } from "../../../providers/aws/import.ts";
import { assert } from "../../harness/assert.ts";

Deno.test("import aws tells the type, the id and the region from each form of id", () => {
  const catalog = catalogOf([importer]);
  const arn = (service: string, rest: string) => `arn:aws:${service}:eu-west-1:123456789012:${rest}`;
  const forms = {
    "eni-attach-0123abcd": "aws.networkInterfaceAttachment eni-attach-0123abcd",
    "rtb-0123abcd_::/0": "aws.route rtb-0123abcd_::/0",
    "/hostedzone/Z0123456789ABC": "aws.hostedZone Z0123456789ABC",
    "s3://shop/": "aws.bucket shop",
    "s3://shop/a/b.txt": "aws.bucketObject shop/a/b.txt",
    "arn:aws:iam::123456789012:role/team/web": "aws.role web",
    [arn("ec2", "security-group/sg-0123abcd")]: "aws.securityGroup sg-0123abcd eu-west-1",
    [arn("ssm", "parameter/key")]: "aws.parameter key eu-west-1",
    [arn("ssm", "parameter/shop/key")]: "aws.parameter /shop/key eu-west-1",
    [arn("logs", "log-group:/shop/web:*")]: "aws.logGroup /shop/web eu-west-1",
    [arn("rds", "db:main")]: "aws.dbInstance main eu-west-1",
    [arn("autoscaling", "autoScalingGroup:1f:autoScalingGroupName/web")]: "aws.autoScalingGroup web eu-west-1",
  };
  for (const [given, meant] of Object.entries(forms)) {
    const { type, id, place } = identify(catalog, given);
    assert.equal([type, id, place!.region ?? []].flat().join(" "), meant);
  }
  assert.throws(() => identify(catalog, "arn:aws:iam::aws:policy/ReadOnlyAccess"), /not the id of anything/);
});
