/** `aws.grant`: the policy statements that let a role use one object, and nothing else. */
import { DavitError, declared, type Ref, type Resource } from "davit/provider";

type Access = "read" | "write";

interface Rules extends Record<Access, readonly string[]> {
  /** What to append to the object's ARN for each resource that the actions are about. */
  readonly suffixes: readonly string[];
  /** The key of the encryption context under which the service passes the object to KMS. */
  readonly encryptionContext: string;
}

const RULES = {
  "aws.bucket": {
    read: ["s3:GetBucketLocation", "s3:GetObject", "s3:GetObjectVersion", "s3:ListBucket"],
    write: ["s3:AbortMultipartUpload", "s3:DeleteObject", "s3:ListMultipartUploadParts", "s3:PutObject"],
    suffixes: ["", "/*"],
    encryptionContext: "aws:s3:arn",
  },
  "aws.parameter": {
    read: ["ssm:GetParameter", "ssm:GetParameters"],
    write: ["ssm:PutParameter"],
    suffixes: [""],
    encryptionContext: "PARAMETER_ARN",
  },
  "aws.secret": {
    read: ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"],
    write: ["secretsmanager:PutSecretValue", "secretsmanager:UpdateSecretVersionStage"],
    suffixes: [""],
    encryptionContext: "SecretARN",
  },
  "aws.logGroup": {
    read: ["logs:DescribeLogStreams", "logs:FilterLogEvents", "logs:GetLogEvents"],
    write: ["logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"],
    suffixes: ["", ":*"],
    encryptionContext: "aws:logs:arn",
  },
} satisfies Record<string, Rules>;

/** Multipart uploads and new versions of a secret decrypt as they write. */
const KEY_ACTIONS = { read: ["kms:Decrypt"], write: ["kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"] };

export type Grantable = Resource<keyof typeof RULES, { arn: string }>;
export type Statement = Readonly<Record<string, unknown>>;

function statements(access: Access, target: Grantable): Statement[] {
  const { type = "", props = {}, isLookup } = declared(target) ?? {};
  const rules = (RULES as Record<string, Rules | undefined>)[type];
  if (!rules) {
    throw new DavitError(
      `aws.grant.${access}() takes a bucket, a parameter, a secret or a log group, not ${type || "a value"}. ` +
        "For anything else, put a statement of your own in `grants`.",
    );
  }
  const arns: Ref<string>[] = rules.suffixes.map((suffix) =>
    suffix ? target.arn.map((arn) => arn + suffix) : target.arn
  );
  const use = { Effect: "Allow", Action: rules[access], Resource: arns };
  // The key may be named by an alias, which a policy cannot do. The condition confines it to this object's data.
  const Condition = { StringLike: { [`kms:EncryptionContext:${rules.encryptionContext}`]: arns } };
  const { kmsKey } = (props.encryption ?? props) as { kmsKey?: unknown };
  // Whether a looked-up object has a key of its own is not known yet.
  return kmsKey || isLookup ? [use, { Effect: "Allow", Action: KEY_ACTIONS[access], Resource: "*", Condition }] : [use];
}

/** Statements for a role's `grants`, or for the `Statement` of any policy. Neither includes the other. */
export const grant: Record<Access, (target: Grantable) => Statement[]> = {
  read: (target) => statements("read", target),
  write: (target) => statements("write", target),
};
