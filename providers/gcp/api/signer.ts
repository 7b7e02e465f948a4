/** Picks the class for each kind of key. The library's own functions for this print warnings. */
import type * as Library from "google-auth-library";

export type AuthClient = Library.AuthClient;
export type Key = Readonly<Record<string, unknown>>;

export const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];

const TOKEN_URL = "https://oauth2.googleapis.com/token";

export function signer(library: typeof Library.default, key: Key): AuthClient {
  // Each class checks the fields that it needs.
  const options = { ...key, scopes: SCOPES } as never;
  switch (key.type) {
    case "service_account":
    case "authorized_user": {
      const client = key.type === "service_account"
        ? new library.JWT({ scopes: SCOPES })
        : new library.UserRefreshClient();
      client.fromJSON(key);
      // A key may name its own token endpoint, such as a private one. The Node library ignores that field.
      client.transporter.interceptors.request.add({
        resolved(request) {
          const isExchange = key.token_uri && String(request.url) === TOKEN_URL;
          return Promise.resolve(isExchange ? { ...request, url: new URL(String(key.token_uri)) } : request);
        },
      });
      return client;
    }
    case "external_account": {
      const { environment_id: isAws, executable } = (key.credential_source ?? {}) as Key;
      return new (isAws ? library.AwsClient : executable ? library.PluggableAuthClient : library.IdentityPoolClient)(
        options,
      );
    }
    case "external_account_authorized_user":
      return new library.ExternalAccountAuthorizedUserClient(options);
    case "impersonated_service_account":
      return impersonator(library, key);
    default:
      throw new Error("their `type` is missing or unknown");
  }
}

function impersonator(library: typeof Library.default, key: Key): AuthClient {
  const source = signer(library, (key.source_credentials ?? {}) as Key);
  const client = new library.OAuth2Client({ quotaProjectId: key.quota_project_id as string | undefined });
  client.refreshHandler = async () => {
    const { data } = await source.request<{ accessToken: string; expireTime: string }>({
      method: "POST",
      url: String(key.service_account_impersonation_url),
      data: { delegates: key.delegates, scope: SCOPES },
    });
    return { access_token: data.accessToken, expiry_date: Date.parse(data.expireTime) };
  };
  return client;
}
