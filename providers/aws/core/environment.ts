/** Passes the provider's credentials to local commands. */
import { defineResource, InlinePart, type ProviderConfig, z } from "davit/provider";
import { provider } from "./provider.ts";

const resource = defineResource({
  type: "aws.environment",
  description: "For a `local.command`'s `environment`: the provider's region and credentials, or those of the " +
    "`aws.config()` that it is given. The credentials are never stored.",
  provider,
  props: z.strictObject({}),
  lag: 0,
  create: (_, { token }) => ({ id: token }),
  offers: {
    async environment({ client: { clients, region, endpoint } }) {
      const { accessKeyId, secretAccessKey, sessionToken } = await clients.credentials();
      return {
        variables: { AWS_REGION: region, AWS_DEFAULT_REGION: region, ...endpoint && { AWS_ENDPOINT_URL: endpoint } },
        secrets: {
          AWS_ACCESS_KEY_ID: accessKeyId,
          AWS_SECRET_ACCESS_KEY: secretAccessKey,
          ...sessionToken && { AWS_SESSION_TOKEN: sessionToken },
        },
        // Some SDKs prefer a profile to keys. The other variables belong to the credentials that are being replaced.
        unset: [
          "AWS_PROFILE",
          "AWS_DEFAULT_PROFILE",
          "AWS_SESSION_TOKEN",
          "AWS_SECURITY_TOKEN",
          "AWS_CREDENTIAL_EXPIRATION",
        ],
      };
    },
  },
});

interface Environment {
  /** The value of a command's `environment`, or a part of it: `{ ...aws.environment(), STAGE: "test" }`. */
  (config?: ProviderConfig): { readonly aws: InlinePart };
  /** The type of the record that it leaves. */
  readonly resource: typeof resource;
}

export const environment: Environment = Object.assign(
  (config?: ProviderConfig) => ({
    aws: new InlinePart((part, key) => part(key, resource, {}, { provider: config })),
  }),
  resource,
  { resource },
);
