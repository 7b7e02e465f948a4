import { HiddenSecret } from "../../model/ref.ts";
import { DavitError } from "../../util/errors.ts";
import { didYouMean } from "../../util/suggest.ts";
import type { CliContext } from "../command.ts";
import { maskedNames, maskOutputs } from "../render/outputs.ts";
import { renderValues } from "../render/values.ts";
import { openForReading } from "./reading.ts";

export async function output(context: CliContext): Promise<void> {
  const { flags, system, operands: [name], out } = context;
  const site = await openForReading(context);
  const showSecrets = flags.has("show-secrets");
  if (name === undefined) {
    const outputs = await site.outputs({ showSecrets });
    if (flags.has("json")) return out.json({ outputs: maskOutputs(outputs), masked: maskedNames(outputs) });
    if (Object.keys(outputs).length === 0) return out.note(["There are no outputs."]);
    return out.print(renderValues(outputs, { whole: true, formats: context.program.formats }, ""));
  }

  const masked = await site.outputs();
  if (!Object.hasOwn(masked, name)) {
    const names = Object.keys(masked);
    const known = names.length > 0 ? ` There are: ${names.join(", ")}.` : " Export a value, and apply.";
    throw new DavitError(`There is no output "${name}".${didYouMean(name, names) || known}`);
  }
  const secret = masked[name] instanceof HiddenSecret;
  if (secret && !showSecrets) throw new DavitError(`The output ${name} is secret. Pass --show-secrets to print it.`);
  const value = secret ? (await site.outputs({ showSecrets }))[name] : masked[name];
  if (flags.has("json")) return out.json({ name, value });
  const text = typeof value === "string" ? value : JSON.stringify(value);
  // Pipes get the exact value. Only on a terminal are control characters escaped.
  if (system.stdout.isTerminal) out.print(text.split("\n"));
  else out.raw(`${text}\n`);
}
