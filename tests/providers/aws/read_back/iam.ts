import { IAM } from "@aws-sdk/client-iam";
import { type Doc, fields, ms, pluck, type Reader } from "./fields.ts";

/** The stand-in adds an empty Sid to each statement. */
function decoded(text: string | undefined): Doc {
  return JSON.parse(decodeURIComponent(text!), (key, value) => key === "Sid" ? undefined : value);
}

export const role: Reader = async (cloud, RoleName) => {
  const iam = cloud.client(IAM);
  const role = fields((await iam.getRole({ RoleName })).Role);
  const inline: Doc = {};
  for (const PolicyName of (await iam.listRolePolicies({ RoleName })).PolicyNames!) {
    inline[PolicyName] = decoded((await iam.getRolePolicy({ RoleName, PolicyName })).PolicyDocument);
  }
  const { "davit-grants": granted, ...inlinePolicies } = inline;
  return {
    ...role,
    name: role.roleName,
    trust: decoded(role.assumeRolePolicyDocument),
    maxSessionDuration: ms(role.maxSessionDuration),
    permissionsBoundary: role.permissionsBoundary?.permissionsBoundaryArn,
    managedPolicies: pluck((await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies, "PolicyArn"),
    grants: granted?.Statement,
    inlinePolicies,
  };
};

export const policy: Reader = async (cloud, PolicyArn) => {
  const iam = cloud.client(IAM);
  const { Policy } = await iam.getPolicy({ PolicyArn });
  const { PolicyVersion } = await iam.getPolicyVersion({ PolicyArn, VersionId: Policy!.DefaultVersionId });
  return { ...fields(Policy), name: Policy!.PolicyName, document: decoded(PolicyVersion!.Document) };
};

export const instanceProfile: Reader = async (cloud, InstanceProfileName) => {
  const profile = fields((await cloud.client(IAM).getInstanceProfile({ InstanceProfileName })).InstanceProfile);
  return { ...profile, name: profile.instanceProfileName, role: profile.roles[0]?.roleName };
};

export const openIdConnectProvider: Reader = async (cloud, OpenIDConnectProviderArn) => {
  const found = fields(await cloud.client(IAM).getOpenIDConnectProvider({ OpenIDConnectProviderArn }));
  return { ...found, url: `https://${found.url}`, clientIds: found.clientIDList, thumbprints: found.thumbprintList };
};
