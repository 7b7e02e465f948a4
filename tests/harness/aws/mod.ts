/**
 * A private, empty AWS on loopback: the real SDK → our proxy → our rules → moto.
 *
 * ```ts
 * await using aws = await startAws();            // cheap: start one for each test
 * const before = await aws.inventory();
 * aws.faults.lag(2);                             // see faults.ts for the rest
 * const lost = aws.faults.drop("CreateVpc");
 * await deploy({ env: aws.env });                // or aws.clientConfig, for an SDK client
 * aws.count("CreateVpc");                        // aws.calls has the whole log
 * await aws.ec2.deleteVpc({ VpcId });            // meddling: under the rules, but never logged or faulted
 * await aws.at({ region: "eu-west-1" }).ec2.describeVpcs();
 * ```
 *
 * Like a new account, each region has a default VPC and stock images. Lag and pending states are counted in calls.
 * The rules are in moto/rules/, one file an area; moto/call.py and moto/services.py say how to write one.
 * A call that neither they nor moto
 * can answer fails with `StandInFailure`. Public addresses are made up: never connect to one.
 *
 * @module
 */
import { devNull } from "node:os";
import { ACM } from "@aws-sdk/client-acm";
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { STS } from "@aws-sdk/client-sts";
import { Faults, type Match, matches } from "./faults.ts";
import { Moto } from "./moto.ts";
import { startProxy } from "./proxy.ts";
import type { Call } from "./wire.ts";

export type { Count, Fault, Faults, Kind, Match } from "./faults.ts";
export { ensureMoto } from "./install.ts";
export type { AwsError, Call, Service } from "./wire.ts";

/** Two stock x86 images that exist in every region. Their root device is /dev/sda1. */
export const IMAGE = "ami-1e749f67";
export const OTHER_IMAGE = "ami-35e92e4c";

export interface Location {
  /** Twelve digits; 123456789012 by default. The access key carries it. */
  account?: string;
  /** us-east-1 by default. */
  region?: string;
}

export interface AwsOptions extends Location {
  /** `false` turns off the rules in moto/rules/, and the pending states with them. */
  strict?: boolean;
  /** By default it refuses to list network interfaces without pages, as AWS does in a large account. */
  large?: boolean;
}

export interface ClientConfig {
  endpoint: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
}

/** One account and region. */
export interface AwsView extends Required<Location> {
  /** For the code under test: calls made with either of these are logged and faulted. */
  readonly env: Record<string, string>;
  readonly clientConfig: ClientConfig;
  /** For the test itself. */
  readonly ec2: EC2;
  readonly elb: ElasticLoadBalancingV2;
  readonly autoScaling: AutoScaling;
  readonly acm: ACM;
  readonly sts: STS;
  /** The same for any other service: `aws.client(IAM).getRole(…)`. */
  client<Client>(sdk: new (config: ClientConfig) => Client): Client;
  /** Returns the ARN of a new ACM certificate that is already issued. */
  addCertificate(domain: string): Promise<string>;
  /** Returns the ARN of a new IAM instance profile. */
  addInstanceProfile(name: string): Promise<string>;
}

export interface Aws extends AwsView, AsyncDisposable {
  readonly endpoint: string;
  /** The calls of the code under test, in order of arrival. `calls.length = 0` starts afresh. */
  readonly calls: Call[];
  readonly faults: Faults;
  count(match: Match): number;
  /** Another account or region of the same AWS. */
  at(location: Location): AwsView;
  /**
   * Every live object in every account and region, sorted, as lines of "kind id [detail…] account/region".
   * Routes, rules, associations and attachments count; tombstones and what a region starts with do not.
   */
  inventory(): Promise<string[]>;
  /** Ends every pending state and all lag so far. */
  settle(): Promise<void>;
  /** Makes a registered target, by instance id or address, fail its health checks or pass them again. */
  setHealthy(target: string, healthy: boolean): Promise<void>;
}

export async function startAws(options: AwsOptions = {}): Promise<Aws> {
  await using stack = new AsyncDisposableStack();
  const calls: Call[] = [];
  const faults = new Faults();
  const moto = stack.use(await Moto.start());
  await moto.ask("configure", { strict: options.strict ?? true, large: options.large ?? true });
  const backDoor = stack.use(await startProxy(moto, () => ({})));
  const { endpoint } = stack.use(
    await startProxy(moto, (call) => {
      calls.push(call);
      return faults.effectsOn(call);
    }),
  );

  function at(
    { account = options.account ?? "123456789012", region = options.region ?? "us-east-1" }: Location,
  ): AwsView {
    if (!/^\d{12}$/.test(account)) throw new Error(`An account id has twelve digits, unlike "${account}"`);
    const credentials = { accessKeyId: `DUMMY${account}`, secretAccessKey: "dummy" };
    const own = {
      endpoint: backDoor.endpoint,
      region,
      credentials,
      maxAttempts: 1,
      defaultsMode: "standard",
      requestHandler: { httpAgent: { keepAlive: false } },
    } as const;
    return {
      account,
      region,
      env: {
        AWS_REGION: region,
        AWS_ENDPOINT_URL: endpoint,
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: "true",
        AWS_CONFIG_FILE: devNull,
        AWS_SHARED_CREDENTIALS_FILE: devNull,
      },
      clientConfig: { endpoint, region, credentials },
      ec2: new EC2(own),
      elb: new ElasticLoadBalancingV2(own),
      autoScaling: new AutoScaling(own),
      acm: new ACM(own),
      sts: new STS(own),
      client: (Sdk) => new Sdk(own),
      addCertificate: (domain) => moto.ask("add_certificate", { account, region, domain }),
      addInstanceProfile: (name) => moto.ask("add_instance_profile", { account, name }),
    };
  }

  const home = at({});
  const resources = stack.move();
  return {
    ...home,
    endpoint,
    calls,
    faults,
    at,
    count: (match) => calls.filter((call) => matches(match, call)).length,
    inventory: () => moto.ask("inventory"),
    settle: () => moto.ask("settle"),
    setHealthy: (target, healthy) => moto.ask("set_healthy", { target, healthy }),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

/** The calls that our rules answer in moto's place, sorted. */
export async function standInCalls(): Promise<string[]> {
  await using moto = await Moto.start();
  return await moto.ask("stand_in_calls");
}
