// Figures as text, and tables in Markdown.

export type Format = (value: number) => string;

export const whole: Format = (value) => Math.round(value).toLocaleString("en-US");
export const seconds: Format = (value) => `${value.toFixed(value < 10 ? 2 : 1)} s`;
export const milliseconds: Format = (value) => `${whole(value * 1000)} ms`;
export const megabytes: Format = (value) => `${whole(value)} MB`;
export const times: Format = (value) => `${value.toFixed(value < 3 ? 2 : 1)}×`;
export const percent: Format = (value) => `${(value * 100).toFixed(1)}%`;

/** Its columns line up, for the terminal. */
export function table(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((cells) => cells[column].length)));
  return [head, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}
