// Dummy credentials, and the token service that they lead to.
import type { Doc } from "./doc.ts";

export const ACCESS_TOKEN = "dummy-access-token";
const SUBJECT_TOKEN = "dummy-subject-token";

export function dummyCredentials(endpoint: string): Doc {
  return {
    type: "external_account",
    // An audience that named a project would send the library to Google to look that project up.
    audience: "davit-tests",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${endpoint}/oauth/token`,
    credential_source: { url: `${endpoint}/oauth/subject`, format: { type: "json", subject_token_field_name: "jwt" } },
  };
}

/** The status and body for a request under `/oauth/`. */
export function answerOAuth(pathname: string, form: URLSearchParams, revoked: boolean): [number, Doc] {
  if (pathname === "/oauth/subject") return [200, { jwt: SUBJECT_TOKEN }];
  if (pathname.endsWith(":generateAccessToken")) {
    return [200, { accessToken: ACCESS_TOKEN, expireTime: new Date(Date.now() + 3_600_000).toISOString() }];
  }
  if (revoked || form.get("subject_token") !== SUBJECT_TOKEN) {
    return [400, { error: "invalid_grant", error_description: "The credentials are invalid or have been revoked." }];
  }
  return [200, { access_token: ACCESS_TOKEN, token_type: "Bearer", expires_in: 3600 }];
}
