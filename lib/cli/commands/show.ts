import { pad } from "../columns.ts";
import type { CliContext } from "../command.ts";
import { withHints } from "../render/labels.ts";
import { maskedNames, maskOutputs } from "../render/outputs.ts";
import { describeLocation } from "../render/plan.ts";
import { asChanges, renderChanges } from "../render/values.ts";
import { type Line, styled } from "../text.ts";
import { openForReading } from "./reading.ts";

export async function show(context: CliContext): Promise<void> {
  const { flags, operands: [address], out } = context;
  const site = await openForReading(context);
  const details = await site.show(address, { showSecrets: flags.has("show-secrets") });
  if (flags.has("json")) {
    const { props, outputs } = details;
    const masked = { props: maskedNames(props), outputs: maskedNames(outputs) };
    return out.json({ ...details, props: maskOutputs(props), outputs: maskOutputs(outputs), masked });
  }

  const facts = {
    id: details.id,
    status: details.status,
    location: describeLocation(details.location),
    "depends on": details.dependsOn.join(", "),
    options: (["protect", "retain"] as const).filter((option) => details[option]).join(", "),
  };
  const section = (title: string, values: typeof details.props, durations: readonly string[] = []): Line[] => {
    const props = withHints({
      action: "create",
      address,
      props: asChanges(values),
      hints: { names: {}, defaults: {}, durations },
    }, true);
    const lines = renderChanges(props, true, { whole: true, formats: context.program.formats });
    return lines.length > 0 ? ["", styled("bold", title), ...lines] : [];
  };
  out.print([
    styled("bold", details.address),
    ...Object.entries(facts).flatMap(([label, text]) => text ? [["    ", ...pad(label, 22), text]] : []),
    ...section("Props:", details.props, details.durations),
    ...section("Outputs:", details.outputs),
  ]);
}
