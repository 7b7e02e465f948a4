import type { KeyPairInfo } from "@aws-sdk/client-ec2";
import { chosen, DavitError, echo, identifying, slot, z } from "davit/provider";
import type { Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

const keyPairs = new Listing<KeyPairInfo>({
  resourceType: "key-pair",
  idFilter: "key-pair-id",
  id: (pair) => pair.KeyPairId,
  page: (ctx, Filters) =>
    ec2(ctx, "DescribeKeyPairs", { Filters, IncludePublicKey: true }).then((page) => ({ items: page.KeyPairs })),
});

const withName = keyPairs.finder("key-name", (pair) => [pair.KeyName]);

export const keyPair = defineEc2({
  type: "aws.keyPair",
  description: "A public key that instances accept for SSH. The private key never reaches AWS or the state.",
  listing: keyPairs,
  props: z.strictObject({
    keyName: identifying(chosen(z.string().regex(/^[ -~]{1,255}$/, "Takes up to 255 ASCII characters"))).optional()
      .describe("Default: a generated name."),
    publicKey: z.string()
      .regex(/^\s*ssh-(rsa|ed25519) [\w+/]+=*( .*)?\s*$/, "Takes the line in the .pub file of an RSA or Ed25519 key")
      .transform(withoutComment).describe("The line in a `.pub` file. Its comment is ignored."),
    tags,
  }),
  outputs: z.object({ keyName: echo(z.string()), fingerprint: z.string() }),
  claims: ({ keyName }) => [keyName !== undefined && slot("name", "key pair", keyName)],
  view: ({ KeyName: keyName, KeyFingerprint: fingerprint, PublicKey }) => ({
    props: { keyName, ...PublicKey && { publicKey: withoutComment(PublicKey) } },
    outputs: { keyName, fingerprint },
  }),
  locate: async (ctx, { keyName }) => keyName && (await withName(ctx, keyName))[0]?.KeyPairId,
  async create(ctx, intent) {
    const { keyName = intent.uniqueName, publicKey } = intent.props;
    const { KeyPairId } = await ec2(ctx, "ImportKeyPair", {
      KeyName: keyName,
      PublicKeyMaterial: new TextEncoder().encode(publicKey),
      TagSpecifications: tagged(keyPairs, ctx, intent),
    });
    return { id: KeyPairId! };
  },
  delete: async (ctx, { id }) => void await ec2.remove(ctx, "DeleteKeyPair", { KeyPairId: id }),
});

/** AWS replaces the key's comment with the pair's name. */
function withoutComment(line: string): string {
  return line.trim().split(/\s+/, 2).join(" ");
}

/** A launch needs the key pair's name, but a link holds an id or a name. Undefined if there is no such id. */
export async function findKeyName(ctx: Ctx, idOrName: string): Promise<string | undefined> {
  return /^key-[0-9a-f]{8,}$/.test(idOrName) ? (await keyPairs.get(ctx, idOrName))?.KeyName : idOrName;
}

export function keyNameOf(ctx: Ctx, idOrName: string): Promise<string> {
  return ctx.poll(`${idOrName} to become visible`, async () => {
    const name = await findKeyName(ctx, idOrName);
    if (name || ctx.isFresh(idOrName)) return name;
    throw new DavitError(`There is no key pair ${idOrName} in ${ctx.client.region}. Check the id, or give its name.`);
  });
}
