/** The SDK's clients for one identity and region. Each service is loaded when it is first called. */
import type { Env } from "davit/provider";
import { toAwsError } from "./errors.ts";
import type { Transport } from "./transport.ts";

export interface SdkSpec<Sdk> {
  /** The SDK's `serviceId`, such as "Route 53". It names the variable `AWS_ENDPOINT_URL_ROUTE_53`. */
  readonly id: string;
  load(): Promise<Sdk>;
  /** The name under which the SDK exports its client. */
  readonly client: NoInfer<keyof Sdk>;
  /** More settings for the client. `endpoint` is set for an emulator. */
  settings?(endpoint: string | undefined): object;
}

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

export interface ClientSettings {
  readonly region: string;
  readonly profile?: string;
  readonly endpoint?: string;
  /** Called before every request, so it must cache and renew them itself. */
  credentials(): Promise<Credentials>;
  readonly transport: Transport;
  readonly env: Env;
}

interface SdkClient {
  send(command: unknown, options: { abortSignal: AbortSignal }): Promise<unknown>;
}

export class Clients {
  readonly #clients = new Map<string, SdkClient>();
  readonly #sdks = new Map<object, Promise<object>>();

  constructor(private readonly settings: ClientSettings) {}

  endpointOf(serviceId: string): string | undefined {
    const { endpoint, env } = this.settings;
    const variable = `AWS_ENDPOINT_URL_${serviceId.toUpperCase().replaceAll(" ", "_")}`;
    return endpoint || env(variable) || env("AWS_ENDPOINT_URL") || undefined;
  }

  credentials(): Promise<Credentials> {
    return this.settings.credentials().catch((error) => Promise.reject(toAwsError(error)));
  }

  /** Returns a function that makes exactly one request each time that it is called. */
  async prepare<Sdk extends object>(
    service: SdkSpec<Sdk>,
    action: string,
    input: object,
    { changes, region = this.settings.region }: { changes: boolean; region?: string },
  ): Promise<(signal: AbortSignal) => Promise<unknown>> {
    // Signing in may wait for a person, so it happens before the call's deadline starts.
    const [sdk] = await Promise.all([this.#sdks.getOrInsertComputed(service, service.load), this.credentials()]);
    const client = this.#clients.getOrInsertComputed([service.id, changes, region].join(), () => {
      const { profile, transport } = this.settings;
      const endpoint = this.endpointOf(service.id);
      return new (Reflect.get(sdk, service.client))({
        ...service.settings?.(endpoint),
        profile,
        region,
        endpoint,
        credentials: () => this.credentials(),
        // Retries belong to the engine, which knows what is safe to send twice.
        maxAttempts: 1,
        requestHandler: changes ? transport.changes : transport.reads,
      });
    });
    return (abortSignal) => client.send(new (Reflect.get(sdk, `${action}Command`))(input), { abortSignal });
  }
}
