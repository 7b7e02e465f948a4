// The chart of docs/performance.md: a bar for each step and tool, on one linear scale from zero.
import { type Comparison, TOOL_NAMES, TOOLS } from "./comparison.ts";
import { seconds, whole } from "./format.ts";
import { STEP_NAMES, STEPS } from "./life.ts";

const COLOURS = { davit: "#1668c7", bucket: "#6aa5e8", opentofu: "#d9822b", floor: "#8c959f" };
const [WIDTH, MARGIN, BARS_FROM, LONGEST_BAR, ROW] = [760, 20, 270, 410, 22];

export function chart({ size, tools }: Comparison): string {
  const groups = STEPS.map((step) => ({
    step,
    bars: TOOLS.flatMap((tool) => {
      const cost = tools[tool]?.median[step];
      return cost ? [{ tool, value: cost.seconds }] : [];
    }),
  })).filter(({ bars }) => bars.length > 0);
  const longest = Math.max(...groups.flatMap(({ bars }) => bars.map(({ value }) => value)));
  const text = (x: number, y: number, words: string, more = ""): string =>
    `<text x="${x}" y="${y}"${more}>${words}</text>`;

  const title = `Seconds for ${whole(size)} AWS resources, on an emulator (shorter is better)`;
  const shapes = [text(MARGIN, 32, title, ' font-size="16" font-weight="bold"')];
  let y = 54;
  for (const { step, bars } of groups) {
    shapes.push(text(MARGIN, y + 13, STEP_NAMES[step], ' font-weight="bold"'));
    for (const { tool, value } of bars) {
      const width = Math.round(value / longest * LONGEST_BAR * 10) / 10;
      shapes.push(
        text(BARS_FROM - 8, y + 13, TOOL_NAMES[tool], ' text-anchor="end"'),
        `<rect x="${BARS_FROM}" y="${y}" width="${width}" height="${ROW - 5}" fill="${COLOURS[tool]}" />`,
        text(BARS_FROM + Math.ceil(width) + 6, y + 13, seconds(value)),
      );
      y += ROW;
    }
    y += 14;
  }
  const frame = `width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}"`;
  // It brings its own background, so that it can be read on a dark page.
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${frame} font-family="sans-serif" font-size="13" fill="#1f2328" role="img">`,
    ...[`<title>${title}</title>`, `<rect width="${WIDTH}" height="${y}" rx="6" fill="#fff" />`, ...shapes]
      .map((shape) => `  ${shape}`),
    "</svg>\n",
  ].join("\n");
}
