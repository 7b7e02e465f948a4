/** Makes `text` one literal word for a POSIX shell. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new TypeError("A shell word cannot hold a NUL character. Send such data on stdin.");
  // Even plain words are quoted: bare, `if` would be a keyword and `a=b` an assignment.
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
