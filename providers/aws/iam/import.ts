/** IAM for `davit import`. */
import { equal } from "davit/provider";
import { arn, candidates, type Rules } from "../core/import.ts";
import type { Policy } from "../core/policy.ts";
import { trust } from "./documents.ts";
import * as types from "./mod.ts";

export const rules: readonly Rules[] = [
  {
    type: types.openIdConnectProvider,
    id: arn("iam", "oidc-provider/.+"),
    terraform: { aws_iam_openid_connect_provider: "arn" },
    tidy: ({ props }) => (props.thumbprints as string[]).length > 0 ? {} : { thumbprints: undefined },
  },
  { type: types.policy, id: /^arn:[\w-]+:iam::\d{12}:policy\/.+$/, terraform: { aws_iam_policy: "arn" } },
  {
    type: types.role,
    id: arn("iam", "role/(?:.+/)?(?<id>[^/]+)"),
    terraform: { aws_iam_role: "name" },
    folds: {
      aws_iam_role_policy: "role",
      aws_iam_role_policy_attachment: "role",
      aws_iam_role_policies_exclusive: "role_name",
      aws_iam_role_policy_attachments_exclusive: "role_name",
    },
    tidy({ props }) {
      const [{ Principal } = {}] = (props.trust as Policy).Statement as { Principal?: { Service?: string } }[];
      return equal(trust.safeParse(Principal?.Service).data, props.trust) ? { trust: Principal?.Service } : {};
    },
  },
  {
    type: types.instanceProfile,
    id: arn("iam", "instance-profile/(?:.+/)?(?<id>[^/]+)"),
    terraform: { aws_iam_instance_profile: "name" },
    contents: (_, { props }) => candidates("role", [props.role as string]),
  },
];
