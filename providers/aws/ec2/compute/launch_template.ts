import type { LaunchTemplate } from "@aws-sdk/client-ec2";
import { allPages, chosen, echo, identifying, slot, z } from "davit/provider";
import { batchedByClient } from "../../core/batch.ts";
import { tags } from "../../core/tags.ts";
import { instanceProfile, profileFor } from "../../iam/instance_profile.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { resolveImage } from "./images.ts";
import { checkRootVolume } from "./launch.ts";
import { DATA, type Data, dataFor, dataShape, readData } from "./launch_data.ts";

const templates = new Listing<LaunchTemplate>({
  resourceType: "launch-template",
  id: (template) => template.LaunchTemplateId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeLaunchTemplates", { Filters, NextToken })
      .then((page) => ({ items: page.LaunchTemplates, next: page.NextToken })),
});

const withName = templates.finder("launch-template-name", (template) => [template.LaunchTemplateName]);

/** Without an id, one call lists the default version of every template. */
const defaultVersion = batchedByClient(async (ctx, ids: string[]) => {
  const all = await allPages(async (NextToken) => {
    const page = await ec2(ctx, "DescribeLaunchTemplateVersions", { Versions: ["$Default"], NextToken });
    return { items: page.LaunchTemplateVersions, next: page.NextToken };
  });
  const byId = new Map(all.map((version) => [version.LaunchTemplateId, version]));
  return ids.map((id) => byId.get(id));
});

const props = z.strictObject({
  launchTemplateName: identifying(
    chosen(z.string().regex(/^[\w()./-]{3,128}$/, "Takes 3 to 128 letters, digits and ()./_-")),
  ).optional().describe("Default: a generated name."),
  ...dataShape,
  tags,
}).superRefine(checkRootVolume);

export const launchTemplate = defineEc2({
  type: "aws.launchTemplate",
  description: "What an auto scaling group launches. Each change makes a new version, which becomes the default.",
  listing: templates,
  props,
  outputs: z.object({ launchTemplateName: echo(z.string()), imageId: echo(z.string()), version: z.int() }),
  expand: (p, part) => profileFor(p, part, "template"),
  parts: [instanceProfile],
  resolve: { imageId: resolveImage },
  claims: ({ launchTemplateName: name }) => [name !== undefined && slot("name", "launch template", name)],
  async view({ LaunchTemplateName: launchTemplateName }, { id, props, wants }, ctx) {
    const version = await defaultVersion(ctx, id);
    if (!version) return { props: { launchTemplateName }, pending: "pending" };
    const data = version.LaunchTemplateData as Data;
    const { userData, ...rest } = await readData(ctx, data, props.keyPair);
    return {
      // Undeclared user data is not marked as secret, so it is kept out of state.
      props: { launchTemplateName, ...rest, ...wants("userData") && { userData } },
      outputs: { launchTemplateName, imageId: data.ImageId, version: version.VersionNumber },
    };
  },
  locate: async (ctx, { launchTemplateName: name }) => name && (await withName(ctx, name))[0]?.LaunchTemplateId,
  async create(ctx, intent) {
    const { LaunchTemplate } = await ec2(ctx, "CreateLaunchTemplate", {
      LaunchTemplateName: intent.props.launchTemplateName ?? intent.uniqueName,
      LaunchTemplateData: await dataFor(ctx, {}, { props: intent.props, planned: {}, changed: () => true }),
      ClientToken: intent.token,
      TagSpecifications: tagged(templates, ctx, intent),
    });
    return { id: LaunchTemplate!.LaunchTemplateId! };
  },
  sets: DATA,
  handlers: {
    version: {
      keys: DATA,
      affects: ["version", "imageId"],
      async run(ctx, update) {
        const { id, props } = update;
        const current = await ctx.poll("the template's default version", () => defaultVersion(ctx, id));
        const { LaunchTemplateVersion } = await ec2(ctx, "CreateLaunchTemplateVersion", {
          LaunchTemplateId: id,
          LaunchTemplateData: await dataFor(ctx, current.LaunchTemplateData as Data, update),
          ClientToken: crypto.randomUUID(),
        });
        const version = LaunchTemplateVersion!.VersionNumber!;
        await ec2(
          ctx,
          "ModifyLaunchTemplate",
          { LaunchTemplateId: id, DefaultVersion: String(version), ClientToken: crypto.randomUUID() },
          { retry: { on: /^InvalidLaunchTemplateId\.VersionNotFound/, minutes: 2, why: "the new version" } },
        );
        return { outputs: { version, imageId: props.imageId } };
      },
    },
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DeleteLaunchTemplate", { LaunchTemplateId: id });
    await ctx.untilGone();
  },
});
