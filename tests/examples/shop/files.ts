const read = (path: string) => Deno.readTextFileSync(new URL(path, import.meta.url));

/** A whole web service in the fewest words, as a project's files. */
export const shop = { "deploy.ts": read("deploy.ts"), "public/index.html": read("public/index.html") };
