import { type Behaviour, defineResource, derived, use, z } from "davit/provider";
import { type Contract, contract, trace, unenrolled, verifyContract } from "davit/testing";
import { assert } from "../harness/assert.ts";

const props = z.strictObject({
  shape: z.string(),
  size: z.int().default(1),
  colour: z.string().optional(),
  tags: z.record(z.string(), z.string()).default({}),
});

type Box = z.output<typeof props>;
type Does = Behaviour<Box, Record<string, never>, undefined>;
type Boxes = Map<string, Box & { token: string }>;
type Fault = (boxes: Boxes, sound: Required<Pick<Does, "read" | "create" | "handlers">>) => Partial<Does>;

/** A sound type with `fault` laid over it, and its contract. */
function enrol(fault: Fault = () => ({}), more: (boxes: Boxes) => Partial<Contract> = () => ({})) {
  const boxes: Boxes = new Map();
  let made = 0;
  const sound: Parameters<Fault>[1] = {
    read: (_ctx, all) => all.map(({ id }) => boxes.has(id) ? { props: boxes.get(id)! } : undefined),
    create(_ctx, { token, props }) {
      boxes.set(`box-${++made}`, { colour: undefined, ...props, token });
      return { id: `box-${made}` };
    },
    handlers: {
      all: {
        keys: ["size", "colour", "tags"],
        run: (_ctx, { id, props }) => void Object.assign(boxes.get(id)!, props),
      },
    },
  };
  const type = defineResource({
    type: "test.box",
    props,
    lag: 0,
    sets: ["size", "colour", "tags"],
    find: (_ctx, { token }) => [...boxes.keys()].filter((id) => boxes.get(id)!.token === token),
    delete: (_ctx, { id }) => void boxes.delete(id),
    ...sound,
    ...fault(boxes, sound),
  });
  const enrolment = contract({
    type,
    setUp: () => ({ inventory: () => [...boxes.keys()], [Symbol.asyncDispose]: async () => {} }),
    readBack: (_ground, id) => boxes.get(id)!,
    scenario: () => ({
      props: { shape: "round", colour: "red", tags: { a: "1" } },
      updates: [{ size: 2 }, { colour: "blue" }, { tags: { b: "2" } }, { colour: undefined }],
      replacements: [{ shape: "square" }],
    }),
  });
  return { ...enrolment, ...more(boxes) };
}

/** Its `read` answers for one prop with what `claim` makes up, or leaves it out. */
const reads = (key: keyof Box, claim?: (applied: Box) => unknown): Fault => (boxes) => ({
  read: (_ctx, all) =>
    all.map(({ id, props: applied }) => {
      if (!boxes.has(id)) return undefined;
      const { [key]: _, ...rest } = boxes.get(id)!;
      return { props: (claim ? { ...rest, [key]: claim(applied) } : rest) as Partial<Box> };
    }),
});

/** Its handler writes what `write` makes of the props and the box. */
const writes = (write: (wanted: Box, box: Box) => Partial<Box>): Fault => (boxes, { handlers }) => ({
  handlers: {
    all: {
      ...handlers.all,
      run: (_ctx, { id, props }) => void Object.assign(boxes.get(id)!, write(props, boxes.get(id)!)),
    },
  },
});

const both = (...faults: Fault[]): Fault => (...args) => Object.assign({}, ...faults.map((fault) => fault(...args)));
const keepsColour = writes((wanted, { colour }) => ({ ...wanted, colour }));
const exempting = (check: string) => () => ({ exempt: { [check]: "For the test." } });

Deno.test("a sound type passes every check", async () => {
  assert.deepEqual(await verifyContract(enrol()), [
    ...["fixtures", "create", "update size", "update colour", "update tags", "update colour"],
    ...["drift", "deleted outside", "adopt", "replace shape", "interrupted create", "destroy"],
  ]);
});

const BROKEN: Record<string, [Contract, RegExp]> = {
  "a create that drops a prop which is never read": [
    enrol(both(reads("shape"), (_boxes, { create }) => ({
      create: (ctx, intent) => create(ctx, { ...intent, props: { ...intent.props, shape: "" } }),
    }))),
    /create: shape of test.box.subject is "round" in state, and reads back as ""/,
  ],
  "a read that never agrees": [enrol(reads("size", () => 7)), /update size: The next plan should be empty/],
  "a handler that does nothing to a prop which is never read": [
    enrol(both(reads("colour"), keepsColour)),
    /update colour: colour of test.box.subject is "blue" in state, and reads back as "red"/,
  ],
  "a handler that never removes a key": [
    enrol(both(reads("tags"), writes((wanted, { tags }) => ({ ...wanted, tags: { ...tags, ...wanted.tags } })))),
    /update tags: tags .* reads back as {"a":"1","b":"2"}/,
  ],
  "a handler that never unsets a prop": [
    enrol(
      both(reads("colour"), writes((wanted, { colour }) => ({ ...wanted, colour: wanted.colour ?? colour }))),
      exempting("drift colour"),
    ),
    /update colour: colour .* is undefined in state, and reads back as "blue"/,
  ],
  "a handler that leaves no trace": [
    enrol(both(reads("colour"), keepsColour), (boxes) => ({
      readBack: (_ground, id) => ({ ...boxes.get(id), colour: trace(boxes.get(id)!.colour) }),
    })),
    /update colour: colour of test.box.subject is "blue" in state/,
  ],
  "a handler that replaces": [
    enrol((_boxes, { handlers }) => ({ handlers: { all: { ...handlers.all, accepts: () => "replace" } } })),
    /update size: The plan should update it/,
  ],
  "a read that leaves out a prop": [enrol(reads("tags")), /update tags: `check` does not see a change to tags/],
  "a read that repeats what was applied": [
    enrol(reads("colour", ({ colour }) => colour)),
    /update colour: `check` does not see a change to colour/,
  ],
  "a read that misses the scenario's drift": [
    enrol(reads("size"), exempting("drift size")),
    /drift: `check` should report it as changed/,
  ],
  "a read that never says gone": [
    enrol((boxes) => ({ read: (_ctx, all) => all.map(({ id }) => ({ props: boxes.get(id) ?? {} })) })),
    /deleted outside: `check` should report it as gone/,
  ],
  "an adoption that makes something": [
    enrol((boxes) => ({ mark: (_ctx, { id }) => void boxes.set("copy", boxes.get(id)!) })),
    /adopt: Left over: copy/,
  ],
  "a prop that should replace and does not": [
    enrol(
      (_boxes, { handlers: { all } }) => ({ handlers: { all: { ...all, keys: [...all.keys, "shape"] } } }),
      exempting("shape"),
    ),
    /replace shape: The plan should replace it/,
  ],
  "a find that finds nothing": [enrol(() => ({ find: () => [] })), /interrupted create: There should be 1 objects/],
  "a delete that leaves something": [
    enrol((boxes) => ({
      delete(_ctx, { id }) {
        boxes.set("remains", { ...boxes.get(id)!, token: "" }).delete(id);
      },
    })),
    /destroy: Left over: remains/,
  ],
  "a scenario that skips a prop": [
    enrol(undefined, () => ({ scenario: () => ({ props: { shape: "round" } as never }) })),
    /no update or replacement changes shape, size, colour, tags/,
  ],
  "an idle handler that only the inventory gives away": [
    enrol(both(reads("colour"), keepsColour), (boxes) => ({
      readBack: undefined,
      setUp: () => ({
        inventory: () => [...boxes].map(([id, { colour }]) => `${id} ${colour}`),
        [Symbol.asyncDispose]: async () => {},
      }),
    })),
    /update colour: colour was not changed/,
  ],
};

for (const [name, [broken, message]] of Object.entries(BROKEN)) {
  Deno.test(`the contract fails ${name}`, () => assert.rejects(verifyContract(broken), message));
}

Deno.test("without readBack, a write-only prop passes with a warning", async () => {
  const [{ warn }, warnings] = [console, [] as string[]];
  console.warn = (line) => warnings.push(line);
  await verifyContract(enrol(reads("tags"), () => ({ readBack: undefined }))).finally(() => console.warn = warn);
  assert.deepEqual(warnings, [
    "test.box.subject: nothing shows that tags was changed. Give the contract a `readBack`.",
  ]);
});

Deno.test("parts go through their whole's scenario, and must be enrolled", async () => {
  const crate = (fault?: Fault) => {
    const { type: box, readBack, setUp } = enrol(fault);
    const type = defineResource({
      type: "test.crate",
      props: z.strictObject({ colour: z.string(), lid: derived(use("test.box", { blocks: false })) }),
      lag: 0,
      expand: ({ colour }, part) => ({ lid: part("lid", box, { shape: "flat", colour } as never) }),
      parts: [box],
      create: (_ctx, { token }) => ({ id: token }),
      handlers: { colour: { keys: ["colour", "lid"], run() {} } },
    });
    return contract({
      type,
      setUp,
      scenario: () => ({ props: { colour: "red" }, updates: [{ colour: "blue" }] }),
      parts: { "test.box": { readBack } },
      exempt: { "read back": "It is only a record." },
    });
  };
  const sound = crate();
  assert.ok((await verifyContract(sound)).includes("deleted outside"));
  await assert.rejects(
    verifyContract(crate(both(reads("colour"), keepsColour))),
    /colour of test.crate.subject\[lid\]/,
  );
  await assert.rejects(
    verifyContract(crate(reads("colour"))),
    /not see a change to colour of test.crate.subject\[lid\]/,
  );

  assert.deepEqual(unenrolled(sound, [sound]), []);
  assert.deepEqual(unenrolled(sound, [{ ...sound, parts: {} }]), ["test.box"]);
  assert.deepEqual(unenrolled(sound, [{ ...sound, exempt: {} }]), ["test.crate"]);
});
