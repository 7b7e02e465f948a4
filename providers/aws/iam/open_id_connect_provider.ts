import type { GetOpenIDConnectProviderResponse } from "@aws-sdk/client-iam";
import { chosen, difference, identifying, set, slot, sorted, z } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { iam, iamArn } from "./service.ts";

export const openIdConnectProvider = defineTagged({
  type: "aws.openIdConnectProvider",
  description: "An issuer of tokens that roles can trust, such as GitHub Actions. Its id is its ARN.",
  props: z.strictObject({
    url: identifying(z.string().regex(/^https:\/\/[^\s?#]+$/, "Takes an https:// URL without a query"))
      .describe("As in the tokens' `iss` claim. An account has one provider for each."),
    clientIds: set(z.string().min(1).max(255)).default([]).describe('The audiences, such as "sts.amazonaws.com".'),
    thumbprints: chosen(set(z.string().regex(/^[\da-f]{40}$/i, "Takes 40 hex digits").toLowerCase()).min(1).max(5))
      .optional().describe("Left out, IAM fetches one."),
    tags,
  }),
  outputs: z.object({ arn: z.string() }),
  spans: ["region"],
  claims: ({ url }) => [slot("issuer", url)],
  tagging: {
    add: (ctx, { id }, tags) =>
      iam(ctx, "TagOpenIDConnectProvider", { OpenIDConnectProviderArn: id, Tags: tagList(tags) }),
    remove: (ctx, { id }, TagKeys) => iam(ctx, "UntagOpenIDConnectProvider", { OpenIDConnectProviderArn: id, TagKeys }),
  },
  async get(ctx, { id }) {
    const found = await describe(ctx, id);
    return found && {
      props: {
        url: `https://${issuer(found.Url!)}`,
        clientIds: sorted(found.ClientIDList ?? []),
        thumbprints: sorted(found.ThumbprintList?.map((each) => each.toLowerCase()) ?? []),
      },
      outputs: { arn: id },
      tags: found.Tags,
    };
  },
  async all(ctx, search) {
    const { OpenIDConnectProviderList: all = [] } = await iam(ctx, "ListOpenIDConnectProviders", {});
    return withTags(all.map(({ Arn }) => Arn!), search, async (id) => (await describe(ctx, id))?.Tags);
  },
  idFor: (ctx, { props }) => arnFor(ctx, props.url),
  locate: async (ctx, { url }) => await describe(ctx, arnFor(ctx, url)) && arnFor(ctx, url),
  async create(ctx, intent) {
    const { OpenIDConnectProviderArn } = await iam(ctx, "CreateOpenIDConnectProvider", {
      Url: intent.props.url,
      ClientIDList: intent.props.clientIds,
      ThumbprintList: intent.props.thumbprints,
      Tags: tagList(creationTags(ctx, intent)),
    });
    return { id: OpenIDConnectProviderArn! };
  },
  sets: ["clientIds", "thumbprints"],
  handlers: {
    clientIds: {
      keys: ["clientIds"],
      async run(ctx, { id, planned, props }) {
        const { added, removed } = difference(planned.clientIds, props.clientIds);
        const input = (ClientID: string): { OpenIDConnectProviderArn: string; ClientID: string } => ({
          OpenIDConnectProviderArn: id,
          ClientID,
        });
        for (const each of added) await iam(ctx, "AddClientIDToOpenIDConnectProvider", input(each));
        for (const each of removed) await iam.remove(ctx, "RemoveClientIDFromOpenIDConnectProvider", input(each));
      },
    },
    thumbprints: {
      keys: ["thumbprints"],
      async run(ctx, { id, props }) {
        const input = { OpenIDConnectProviderArn: id, ThumbprintList: props.thumbprints };
        await iam(ctx, "UpdateOpenIDConnectProviderThumbprint", input);
      },
    },
  },
  async delete(ctx, { id }) {
    await iam.remove(ctx, "DeleteOpenIDConnectProvider", { OpenIDConnectProviderArn: id });
    await ctx.untilGone();
  },
});

function issuer(url: string): string {
  return url.replace(/^https:\/\//, "");
}

function arnFor(ctx: Ctx, url: string): string {
  return iamArn(ctx, `oidc-provider/${issuer(url)}`);
}

function describe(ctx: Ctx, OpenIDConnectProviderArn: string): Promise<GetOpenIDConnectProviderResponse | undefined> {
  return iam.get(ctx, "GetOpenIDConnectProvider", { OpenIDConnectProviderArn });
}
