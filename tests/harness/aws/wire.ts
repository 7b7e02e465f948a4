// The little that the proxy must know of AWS's protocols: who asks for what, and how an error looks.
import { Buffer } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";

/** As botocore names it: "ec2", "elbv2", "s3". */
export type Service = string;

/** Bodies hold one character for each byte, so that any content passes through JSON. */
export interface Request {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface Call {
  readonly service: Service;
  /** Such as `CreateVpc`. */
  readonly action: string;
  /**
   * As sent, with lists and structures flattened: `{ "VpcId.1": "vpc-…" }`. For a JSON service they are the top-level
   * members, and for a REST service those in the URL.
   */
  readonly params: Readonly<Record<string, string>>;
  /** As sent, in Latin-1. */
  readonly body: string;
  readonly region: string;
  readonly accessKey: string;
  readonly mutating: boolean;
  /** The code that the call was answered with, if it failed. */
  error?: string;
}

export interface AwsError {
  code: string;
  message?: string;
  /** 400 unless AWS is known to use another for this code. */
  status?: number;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body: string;
}

const STATUSES: Record<string, number> = {
  AccessDenied: 403,
  AuthFailure: 401,
  InsufficientInstanceCapacity: 500,
  InternalError: 500,
  InternalFailure: 500,
  RequestLimitExceeded: 503,
  ServiceUnavailable: 503,
  SlowDown: 503,
  UnauthorizedOperation: 403,
  Unavailable: 503,
};

/** Those that sign under another name. */
const SERVICES: Record<string, Service> = { elasticloadbalancing: "elbv2", tagging: "resourcegroupstaggingapi" };

type Operation = Pick<Call, "action" | "params">;

/** @param identify Finds the action of a REST request, which takes the service's model. */
export async function parseCall(request: Request, identify: (service: Service) => Promise<Operation>): Promise<Call> {
  const { authorization = "" } = request.headers;
  const [, accessKey, region, signedFor] = authorization.match(/Credential=(.+?)\/\d+\/(.+?)\/(.+?)\//) ?? [];
  if (!signedFor) throw new Error("Expected a signed request");
  const service = SERVICES[signedFor] ?? signedFor;
  const { action, params } = operationIn(request) ?? await identify(service);
  const mutating = !/^(Describe|Get|List|Head|BatchGet|AssumeRole)/.test(action);
  return { service, action, params, body: request.body, region, accessKey, mutating };
}

function operationIn({ url, headers, body }: Request): Operation | undefined {
  const target = headers["x-amz-target"];
  if (target) {
    const text = Buffer.from(body, "latin1").toString();
    return { action: String(target).split(".")[1], params: Object.fromEntries(jsonMembers(text)) };
  }
  const { Action, Version: _, ...params } = Object.fromEntries(new URLSearchParams(url === "/" ? body : ""));
  return Action ? { action: Action, params } : undefined;
}

function jsonMembers(body: string): [string, string][] {
  return Object.entries(JSON.parse(body)).map(([key, v]) => [key, typeof v === "string" ? v : JSON.stringify(v)]);
}

export function errorReply(
  service: Service,
  { headers }: Pick<Request, "headers">,
  { code, message = code, status }: AwsError,
): Reply {
  const fields = `<Code>${escapeXml(code)}</Code><Message>${escapeXml(message)}</Message>`;
  const xml: Record<Service, string> = {
    ec2: `<Response><Errors><Error>${fields}</Error></Errors><RequestID>0</RequestID></Response>`,
    s3: `<Error>${fields}</Error>`,
  };
  const text = headers["x-amz-target"] ? JSON.stringify({ __type: code, message }) : xml[service] ??
    `<ErrorResponse><Error><Type>Sender</Type>${fields}</Error><RequestId>0</RequestId></ErrorResponse>`;
  return { status: status ?? STATUSES[code] ?? 400, body: Buffer.from(text).toString("latin1") };
}

function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
