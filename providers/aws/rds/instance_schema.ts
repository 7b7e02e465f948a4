import { chosen, derived, sensitive, set, setting, use, z } from "davit/provider";
import { uses } from "../core/links.ts";
import { report } from "../core/schemas.ts";
import { tags } from "../core/tags.ts";
import { subnets } from "./db_subnet_group.ts";
import { name } from "./define.ts";

const TIME = "([01]\\d|2[0-3]):[0-5]\\d";
const DAY = "(mon|tue|wed|thu|fri|sat|sun)";

const password = z.string().min(8).max(255)
  .regex(/^[^/"@]*$/, 'RDS takes no /, " or @ in a password')
  .regex(/^[ -~]*$/, "RDS takes only printable ASCII in a password");

export const props = z.strictObject({
  name,
  engine: z.string().regex(/^(?!aurora)[a-z0-9-]+$/, 'Takes an engine such as "postgres" or "mysql", and not Aurora'),
  engineVersion: chosen(z.union([z.string().min(1), z.int().transform(String)], 'Takes text, such as "16" or "16.4"'))
    .optional().describe('"16" matches any 16.x. It cannot be lowered.'),
  instanceClass: z.string().regex(/^db\./, 'Takes a class such as "db.t4g.micro"'),
  allocatedStorage: z.int().min(5).describe("In GiB. It can only grow."),
  maxAllocatedStorage: z.int().optional().describe("Lets RDS grow the storage up to this by itself."),
  storageType: chosen(z.enum(["gp2", "gp3", "io1", "io2", "standard"])).optional().describe("Default: gp3."),
  iops: chosen(z.int().positive()).optional(),
  storageThroughput: chosen(z.int().positive()).optional().describe("In MiB/s."),
  storageEncrypted: z.boolean().default(true),
  kmsKey: chosen(z.string().regex(/^arn:[\w-]+:kms:.*:key\//, "Takes the ARN of a key, not its id or an alias"))
    .optional(),
  subnets: subnets.optional().describe("Creates a subnet group, as the part `[subnets]`. Changes apply to that group."),
  subnetGroup: use("aws.dbSubnetGroup").optional().describe("In place of `subnets`."),
  securityGroups: set(uses("securityGroup")).default([]).describe("With none, it has the VPC's default group."),
  publiclyAccessible: z.boolean().default(false),
  availabilityZone: chosen(z.string()).optional(),
  multiAz: z.boolean().default(false),
  port: chosen(z.int().min(1150).max(65535)).optional(),
  dbName: chosen(z.string().min(1)).optional().describe(
    "A database to make in it. On PostgreSQL, the default is `username`.",
  ),
  username: z.string().regex(/^[A-Za-z]\w*$/, "Takes letters, digits and underscores, and starts with a letter"),
  password: sensitive(password).optional().describe("Left out, RDS keeps one in Secrets Manager."),
  parameterGroup: use("aws.dbParameterGroup").optional(),
  /** What a restart would load: the group's name and its static parameters. */
  bootParameters: derived(z.unknown()),
  backupRetentionPeriod: z.int().min(0).max(35).default(7).describe("In days. Only a change to or from 0 restarts it."),
  preferredBackupWindow: chosen(z.string().regex(new RegExp(`^${TIME}-${TIME}$`), 'Takes UTC times, as "03:00-04:00"'))
    .optional(),
  preferredMaintenanceWindow: chosen(
    z.string().toLowerCase()
      .regex(new RegExp(`^${DAY}:${TIME}-${DAY}:${TIME}$`), 'Takes UTC times, as "sun:05:00-sun:06:00"'),
  ).optional(),
  autoMinorVersionUpgrade: z.boolean().default(true),
  deletionProtection: z.boolean().default(false),
  skipFinalSnapshot: setting(z.boolean().default(false)).describe("A delete then keeps no snapshot and no backups."),
  /** As `read` found it: the version in full, and whether a change that restarts it waits for the maintenance window. */
  actual: derived(setting(z.object({ engineVersion: z.string(), isRestartDue: z.boolean() }))),
  tags,
}).superRefine((p, ctx) =>
  report(ctx, [
    [!p.subnets === !p.subnetGroup, "subnets", "Give either subnets or subnetGroup"],
    [Boolean(p.kmsKey) && !p.storageEncrypted, "kmsKey", "Needs storageEncrypted"],
    [p.multiAz && Boolean(p.availabilityZone), "availabilityZone", "With multiAz, RDS chooses the zones"],
    [
      (p.maxAllocatedStorage ?? Infinity) <= p.allocatedStorage,
      "maxAllocatedStorage",
      "Must be above allocatedStorage",
    ],
  ])
);

export const outputs = z.object({
  name: z.string(),
  arn: z.string(),
  address: z.string().describe("Its host name."),
  port: z.number(),
  endpoint: z.string().describe("As `address:port`."),
  resourceId: z.string(),
  passwordSecret: z.string().optional().describe("The ARN of the secret, if RDS keeps the password."),
});

export type Props = z.output<typeof props>;
export type Outputs = z.output<typeof outputs>;
