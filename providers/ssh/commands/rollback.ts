import { type CommandContext, DavitError, didYouMean } from "davit/provider";

const TYPE = "ssh.release";

export async function rollback({ operands: [given], flags, open, rollOut }: CommandContext): Promise<void> {
  const site = await open("code");
  const releases = (await site.list()).filter(({ type }) => type === TYPE).map(({ address }) => address);
  const address = [given, `${TYPE}.${given}`].find((each) => releases.includes(each));
  if (!address) {
    const hint = releases.length === 0
      ? " No release has reached all of its hosts yet."
      : didYouMean(given, releases) || ` There ${releases.length > 1 ? "are" : "is"}: ${releases.join(", ")}.`;
    throw new DavitError(`"${given}" is not a release that can be rolled back.${hint}`);
  }
  await rollOut({
    selection: { target: [address], exclude: flags.values("exclude"), requests: { rollback: [address] } },
    question: `Roll ${address} back?`,
  });
}
