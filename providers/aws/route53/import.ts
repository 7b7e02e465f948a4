/** Route 53 for `davit import`. */
import type { Mention, TerraformObject } from "davit/provider";
import { candidates, type Rules } from "../core/import.ts";
import type { Target } from "./alias.ts";
import * as types from "./mod.ts";
import { plainName } from "./names.ts";
import { type Key, recordId } from "./record_schema.ts";
import { isValidation } from "./validation.ts";
import { isBuiltIn, recordsIn } from "./zones.ts";

function idOf(zone = "", name = "", type = "", setIdentifier?: string): string {
  return recordId({ zone, name: plainName(name), type: type as Key["type"], setIdentifier });
}

/** Its `name` may be short for the one in the zone. */
function record(each: TerraformObject): Mention {
  const name = each.text("fqdn") ?? each.text("name");
  return { id: idOf(each.text("zone_id"), name, each.text("type"), each.text("set_identifier")) };
}

export const rules: readonly Rules[] = [
  {
    type: types.hostedZone,
    id: /^(?:arn:[\w-]+:route53:::hostedzone\/|\/hostedzone\/)?(?<id>[A-Z0-9]{9,32})$/,
    terraform: { aws_route53_zone: "id" },
    folds: { aws_route53_zone_association: "zone_id" },
    async contents(ctx, { id }) {
      const records = await recordsIn(ctx, id);
      const own = [...records.values()].flat().filter((set) => !isBuiltIn(set, records) && !isValidation(set));
      return candidates("dnsRecord", own.map((set) => idOf(id, set.Name, set.Type, set.SetIdentifier)));
    },
  },
  {
    type: types.dnsRecord,
    id: /^[A-Z0-9]{9,32}\/[^/]+\/[A-Z]+(\/.+)?$/,
    terraform: { aws_route53_record: record },
    tidy({ props }, imported) {
      const { dnsName } = props.alias as Target | undefined ?? {};
      const balancer = imported("aws.loadBalancer").find(({ outputs }) => plainName(`${outputs.dnsName}`) === dnsName);
      return balancer ? { alias: balancer.id } : {};
    },
  },
];
