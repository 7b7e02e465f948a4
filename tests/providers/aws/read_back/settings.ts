import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { SecretsManager } from "@aws-sdk/client-secrets-manager";
import { SSM } from "@aws-sdk/client-ssm";
import { fields, pairs, type Reader } from "./fields.ts";

export const parameter: Reader = async (cloud, Name) => {
  const ssm = cloud.client(SSM);
  const { Type, Value } = (await ssm.getParameter({ Name, WithDecryption: true })).Parameter!;
  const found = fields(
    (await ssm.describeParameters({ ParameterFilters: [{ Key: "Name", Values: [Name] }] })).Parameters,
  );
  return {
    ...found,
    ...Type === "SecureString" ? { value: Value } : { plainValue: Type === "String" ? Value : Value!.split(",") },
    kmsKey: found.keyId === "alias/aws/ssm" ? undefined : found.keyId,
    tags: pairs((await ssm.listTagsForResource({ ResourceType: "Parameter", ResourceId: Name })).TagList),
  };
};

export const secret: Reader = async (cloud, SecretId) => {
  const secrets = cloud.client(SecretsManager);
  const { SecretString: value } = await secrets.getSecretValue({ SecretId });
  return { ...fields(await secrets.describeSecret({ SecretId })), value };
};

export const logGroup: Reader = async (cloud, logGroupNamePrefix) => {
  const logs = cloud.client(CloudWatchLogs);
  const group = fields((await logs.describeLogGroups({ logGroupNamePrefix })).logGroups);
  const { tags } = await logs.listTagsForResource({ resourceArn: group.arn.replace(/:\*$/, "") });
  return { ...group, name: group.logGroupName, tags };
};
