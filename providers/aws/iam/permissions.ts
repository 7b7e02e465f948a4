import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "iam",
  types: {
    "aws.lookup.role": { plan: "GetAccountAuthorizationDetails GetRole ListRoles", apply: "" },
    "aws.instanceProfile": {
      plan: "GetInstanceProfile ListInstanceProfiles",
      apply: `AddRoleToInstanceProfile CreateInstanceProfile DeleteInstanceProfile GetRole PassRole
        RemoveRoleFromInstanceProfile TagInstanceProfile UntagInstanceProfile`,
    },
    "aws.openIdConnectProvider": {
      plan: "GetOpenIDConnectProvider ListOpenIDConnectProviders",
      apply: `AddClientIDToOpenIDConnectProvider CreateOpenIDConnectProvider DeleteOpenIDConnectProvider
        RemoveClientIDFromOpenIDConnectProvider TagOpenIDConnectProvider UntagOpenIDConnectProvider
        UpdateOpenIDConnectProviderThumbprint`,
    },
    "aws.policy": {
      plan: "GetPolicy GetPolicyVersion ListPolicies",
      apply: `CreatePolicy CreatePolicyVersion DeletePolicy DeletePolicyVersion ListEntitiesForPolicy
        ListPolicyVersions TagPolicy UntagPolicy`,
    },
    "aws.role": {
      plan: "GetAccountAuthorizationDetails GetRole GetRolePolicy ListAttachedRolePolicies ListRolePolicies ListRoles",
      apply: `AttachRolePolicy CreateRole DeleteRole DeleteRolePermissionsBoundary DeleteRolePolicy DetachRolePolicy
        ListInstanceProfilesForRole PutRolePermissionsBoundary PutRolePolicy RemoveRoleFromInstanceProfile TagRole
        UntagRole UpdateAssumeRolePolicy UpdateRole`,
    },
  },
};
