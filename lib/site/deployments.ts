/** Reads the outputs of other deployments, for `outputsOf`. It takes no lock and writes nothing. */
import type { ReadDeployment } from "../model/lookup_type.ts";
import type { Database } from "../state/database.ts";
import type { StoredOutputs } from "../state/record.ts";
import { openOutputs } from "../state/sealing.ts";
import { Store } from "../state/store.ts";
import type { Vault } from "../state/vault.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { didYouMean, some } from "../util/suggest.ts";
import { titleOf } from "../util/title.ts";

interface Access {
  /** This deployment's store, which supplies the defaults. */
  readonly own: Store;
  databaseAt(place: string): Database;
  /** Makes a new vault each time, so that another deployment's key is never used to encrypt ours. */
  vaultFor(database: Database, secretKey: string | undefined): Vault;
}

export function deploymentReader({ own, databaseAt, vaultFor }: Access): ReadDeployment {
  return async ({ name, stage = own.stage, state, secretKey }, wanted) => {
    await using stack = new AsyncDisposableStack();
    const database = state === undefined
      ? own.database
      : stack.adopt(await openToRead(databaseAt(state)), (opened) => opened.close());
    if (database.label === own.database.label && name === own.name && stage === own.stage) {
      throw new DavitError("That is this deployment and stage. Refer to its resources directly.");
    }
    const store = new Store(database, name, stage);
    const { meta, outputs } = await store.load();
    if (meta.serial === 0) throw await notDeployed(store);

    const needed: StoredOutputs = Object.fromEntries(Object.entries(outputs).filter(([key]) => wanted(key)));
    const values = await openOutputs(needed, vaultFor(database, secretKey)).catch((cause) => {
      const reason = messageOf(cause).replace(/ Set DAVIT_SECRET_KEY .*/, "");
      throw new DavitError(`${reason} Give that deployment's key to outputsOf(), as secretKey: secretEnv("…").`, {
        cause,
      });
    });
    return { names: Object.keys(outputs), values };
  };
}

async function openToRead(database: Database): Promise<Database> {
  if (database.remote) return database;
  const { isReadOnly, openCopy } = await import("../state/read_only.ts");
  return await isReadOnly(database.label) ? await openCopy(database.label) : database;
}

async function notDeployed(store: Store): Promise<DavitError> {
  const { name, stage, database } = store;
  // Access may be limited to one deployment's folder.
  const others = await store.neighbours().catch(() => []);
  const stages = others.filter((other) => other.name === name).map((other) => other.stage);
  const names = [...new Set(others.map((other) => other.name))];
  const hint = stages.length > 0
    ? `${didYouMean(stage, stages)} Its stages are: ${some(stages)}. Apply this one first, or give \`stage\`.`
    : didYouMean(name, names) ||
      `${names.length > 0 ? ` It holds ${some(names)}.` : ""} Apply that deployment first, or give its \`state\`.`;
  return new DavitError(`The state at ${database.label} holds no ${titleOf(store)}.${hint}`);
}
