// The stand-in speaks each of AWS's protocols, also for a service that has no rules.
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { IAM } from "@aws-sdk/client-iam";
import { RDS } from "@aws-sdk/client-rds";
import { Route53 } from "@aws-sdk/client-route-53";
import { S3 } from "@aws-sdk/client-s3";
import { SecretsManager } from "@aws-sdk/client-secrets-manager";
import { SSM } from "@aws-sdk/client-ssm";
import { assert } from "../assert.ts";
import { startAws } from "./mod.ts";

Deno.test("the stand-in answers services of every protocol", async (t) => {
  await using aws = await startAws();
  const Tags = [{ Key: "Team", Value: "wéb" }];

  await t.step("query", async () => {
    const [iam, rds] = [aws.client(IAM), aws.client(RDS)];
    await iam.createRole({ RoleName: "web", AssumeRolePolicyDocument: '{"Statement":[]}', Tags });
    const { Role } = await aws.at({ region: "eu-west-1" }).client(IAM).getRole({ RoleName: "web" });
    assert.deepEqual(Role!.Tags, Tags);
    assert.deepEqual(JSON.parse(decodeURIComponent(Role!.AssumeRolePolicyDocument!)).Statement, []);
    const elsewhere = aws.at({ account: "210987654321" }).client(IAM);
    await assert.rejects(elsewhere.getRole({ RoleName: "web" }), { name: "NoSuchEntityException" });
    const group = { DBParameterGroupName: "db", DBParameterGroupFamily: "postgres16", Description: "db" };
    const { DBParameterGroup } = await rds.createDBParameterGroup({ ...group, Tags });
    const { TagList } = await rds.listTagsForResource({ ResourceName: DBParameterGroup!.DBParameterGroupArn });
    assert.deepEqual(TagList, Tags);
  });

  await t.step("JSON", async () => {
    const [ssm, secrets, logs] = [aws.client(SSM), aws.client(SecretsManager), aws.client(CloudWatchLogs)];
    await ssm.putParameter({ Name: "/a", Value: "é", Type: "String" });
    assert.equal((await ssm.getParameter({ Name: "/a" })).Parameter!.Value, "é");
    await assert.rejects(secrets.describeSecret({ SecretId: "none" }), { name: "ResourceNotFoundException" });
    await logs.createLogGroup({ logGroupName: "app" });
    assert.equal((await logs.describeLogGroups()).logGroups![0].logGroupName, "app");
  });

  await t.step("REST, with bytes, headers and faults", async () => {
    const [s3, dns] = [new S3({ ...aws.clientConfig, maxAttempts: 1 }), aws.client(Route53)];
    const [Bucket, Key, Body] = ["assets", "a b/ç.bin", new Uint8Array([0, 200, 255])];
    await assert.rejects(s3.headBucket({ Bucket }), { name: "NotFound" });
    await s3.createBucket({ Bucket });
    await s3.putBucketTagging({ Bucket, Tagging: { TagSet: Tags } });
    await s3.putObject({ Bucket, Key, Body, ContentType: "image/png", Metadata: { mark: "ours" } });
    const object = await s3.getObject({ Bucket, Key });
    assert.deepEqual([await object.Body!.transformToByteArray(), object.ContentType], [Body, "image/png"]);
    assert.deepEqual((await s3.headObject({ Bucket, Key })).Metadata, { mark: "ours" });
    assert.deepEqual((await s3.listObjectsV2({ Bucket, MaxKeys: 5 })).Contents!.map((each) => each.Key), [Key]);
    assert.deepEqual((await s3.getBucketTagging({ Bucket })).TagSet, Tags);
    await assert.rejects(s3.getBucketPolicy({ Bucket }), { name: "NoSuchBucketPolicy" });
    await s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key }] } });
    aws.faults.fail("DeleteBucket", "SlowDown");
    await assert.rejects(s3.deleteBucket({ Bucket }), { name: "SlowDown" });
    await s3.deleteBucket({ Bucket });
    s3.destroy();

    const { HostedZone } = await dns.createHostedZone({ Name: "shop.example", CallerReference: "1" });
    const HostedZoneId = HostedZone!.Id;
    const record = { Name: "a.shop.example.", Type: "TXT" as const, TTL: 5, ResourceRecords: [{ Value: '"a"' }] };
    const Changes = [{ Action: "CREATE" as const, ResourceRecordSet: record }];
    await dns.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
    const { ResourceRecordSets } = await dns.listResourceRecordSets({ HostedZoneId });
    assert.deepEqual(ResourceRecordSets!.filter(({ Type }) => Type === "TXT"), [record]);
    await assert.rejects(dns.getHostedZone({ Id: "Z0" }), { name: "NoSuchHostedZone" });
  });
});
