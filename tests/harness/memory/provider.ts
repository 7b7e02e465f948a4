// The provider of the cloud in memory, and what its types have in common.
import { type Behaviour, type Context, defineProvider, type Handler, z } from "davit/provider";
import { type Cloud, Dropped, Refusal } from "./cloud.ts";

export type Ctx = Context<Cloud>;
type Props = Record<string, unknown>;

/** The clouds that the provider can reach, by the name in MEMORY_CLOUD or in its configuration. */
export const clouds = new Map<string, Cloud>();

export const provider = defineProvider({
  name: "mem",
  config: z.strictObject({ cloud: z.string().optional(), password: z.string().optional() }),
  connect({ cloud }, { env }) {
    const name = cloud ?? env("MEMORY_CLOUD")!;
    return { location: { cloud: name }, client: clouds.get(name)! };
  },
});

export function call<T>(ctx: Ctx, name: string, work: (cloud: Cloud) => T): Promise<T> {
  const kind = /^(read|find|locate)/.test(name) ? "read" : "once";
  const classify = (error: unknown) => {
    if (error instanceof Dropped) return "unknown";
    return error instanceof Refusal && error.code === "NotFound" && ctx.isFresh(error.id) ? { retry: 60_000 } : "fatal";
  };
  return ctx.call({ name, kind, classify }, () => ctx.client.call(name, () => work(ctx.client)));
}

/** What all the marked kinds have in common. `later` are the props that only a handler can set. */
export function basics(kind: string, later: Props = {}) {
  const behaviour: Behaviour<Props, Props, Cloud> = {
    read: (ctx, subjects) =>
      call(ctx, `read ${kind}`, (cloud) =>
        subjects.map(({ id }) => {
          const thing = cloud.visible(id);
          if (!thing) return undefined;
          const { ip, running: _, serving: _serving, runs: _runs, password: _writeOnly, ...props } = thing.props;
          const pending = thing.readyAt > cloud.clock.now() ? "starting" : undefined;
          const outputs = kind === "box" ? { ip } : {};
          return {
            props: { label: undefined, ...props },
            outputs,
            pending,
            broken: thing.broken,
            mark: kind === "route" ? undefined : thing.mark ?? {},
          };
        })),
    find: (ctx, { token }) =>
      call(
        ctx,
        `find ${kind}`,
        (cloud) => cloud.all(kind).filter((t) => t.mark?.token === token && cloud.visible(t.id)).map((t) => t.id),
      ),
    create: async (ctx, { props, ...intent }) => ({
      id: await call(
        ctx,
        `create ${kind}`,
        (cloud) => cloud.create(kind, { ...props, ...later }, { mark: ctx.markFor(intent) }),
      ),
    }),
    list: (ctx) =>
      call(
        ctx,
        `find all ${kind}`,
        (cloud) =>
          cloud.all(kind).filter(({ id, mark }) => mark?.owner === ctx.owner && cloud.visible(id))
            .map(({ id, mark }) => ({ id, mark: mark! })),
      ),
    mark: (ctx, subject) =>
      call(ctx, `mark ${kind}`, (cloud) => void (cloud.get(subject.id).mark = ctx.markFor(subject))),
    delete: (ctx, { id }) =>
      call(ctx, `delete ${kind}`, (cloud) => cloud.things.has(id) ? cloud.delete(id) : undefined),
  };
  return behaviour as Pick<Behaviour<object, object, Cloud>, "read" | "find" | "list" | "create" | "mark" | "delete">;
}

export function sets<K extends string>(
  key: K,
  more: Partial<Handler<{ [_ in NoInfer<K>]?: unknown }, unknown, Cloud>> = {},
): Handler<{ [_ in K]?: unknown }, unknown, Cloud> {
  return {
    keys: [key],
    run: (ctx, { id, props }) => call(ctx, `set ${key}`, (cloud) => cloud.update(id, { [key]: props[key] })),
    ...more,
  };
}

export function releases(key: string) {
  return (ctx: Ctx, { id }: { id: string }, ids: string[]) =>
    call(ctx, `release ${key}`, (cloud) => {
      cloud.update(id, { [key]: (cloud.get(id).props[key] as string[]).filter((other) => !ids.includes(other)) });
    });
}
