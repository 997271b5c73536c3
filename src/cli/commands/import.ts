import pLimit from "p-limit";
import { HaversackError } from "../../contract/errors.ts";
import { MAIN_LOG } from "../../contract/history.ts";
import type { User } from "../../contract/store.ts";
import { type ConnectOptions, connect, limitsInForce } from "../connect.ts";
import { reportFailure } from "../failure.ts";
import { countText, report, showProgress, warn } from "../output.ts";
import { importZip, isZipName } from "./archives/import-zip.ts";
import { eachOf } from "./each.ts";
import { addMissing } from "./importing/add.ts";
import { openSource, type Salvaged } from "./importing/entries.ts";
import { type PlanOptions, planImport } from "./importing/plan.ts";
import { type Imported, keepTimes } from "./importing/times.ts";

/** Setting a session's times mostly waits, so many are set at once, beside the imports that follow. */
const DATED_AT_ONCE = 64;

interface Options extends ConnectOptions, PlanOptions {
  append?: boolean;
  salvage?: boolean;
  /** False dates the sessions from now. */
  times?: boolean;
}

interface Result {
  user?: string;
  session: string;
  log: string;
  entries: number;
  added: number;
  salvaged?: Salvaged[];
}

function describe({ user, session, log, entries, added, salvaged = [] }: Result): string {
  const dropped = salvaged.filter(({ action }) => action === "dropped").length;
  const notes = [
    `${countText(added, "entry", "entries")} added${log === MAIN_LOG ? "" : ` to ${log}`}`,
    added < entries && `${entries - added} there already`,
    dropped > 0 && `${countText(dropped, "line")} dropped`,
    user !== undefined && `for ${user}`,
  ];
  return `${session}\t${notes.filter(Boolean).join(", ")}`;
}

export async function importFiles(source: string, options: Options): Promise<void> {
  if (isZipName(source)) return importZip(source, options);
  if (options.perUser && options.token) {
    throw new HaversackError("misconfigured", "A token is one user's, so --per-user needs HAVERSACK_SECRET instead.");
  }
  const plans = await planImport(source, options);
  const users = new Map<string | undefined, User>();
  for (const { user } of plans) {
    if (!users.has(user)) users.set(user, await connect({ ...options, user: user ?? options.user }));
  }
  const total = { files: 0, entries: 0 };
  const fileCount = plans.flatMap(({ logs }) => logs.flatMap(({ files }) => files)).length;

  function onEntries(count: number): void {
    total.entries += count;
    showProgress(`${total.files} of ${countText(fileCount, "file")}, ${total.entries} entries read`);
  }

  const terms = { limits: await limitsInForce(), append: options.append, salvage: options.salvage, onEntries };
  const [inTurn, dating] = [pLimit(DATED_AT_ONCE), [] as Promise<void>[]];
  await eachOf(
    plans,
    ({ session, logs }) => logs[0]?.files[0]?.file ?? session,
    async ({ user, session: id, logs }) => {
      const session = (users.get(user) as User).session(id);
      const before = await session.info();
      const imported: Imported[] = [];
      await eachOf(
        logs,
        ({ files }) => files[0]?.file ?? id,
        async ({ log, files }) => {
          const { salvaged, ...result } = await addMissing(session.history(log), await openSource(files, terms), terms);
          const { entries, added } = result;
          imported.push({ ...result, log });
          total.files += files.length;
          if (!options.json) for (const { action, cause } of salvaged) warn(`haversack: ${action}: ${cause}`);
          const told = { file: files[0]?.file, user, session: id, log, entries, added };
          report(salvaged.length ? { ...told, salvaged } : told, options, describe);
        },
      );
      // A log that failed may be the most recent, and without it the session could pass for idle.
      if (options.times === false || imported.length < logs.length) return;
      dating.push(inTurn(() => keepTimes(session, before, imported)).catch((error) => reportFailure(error, id)));
    },
  ).finally(() => Promise.all(dating));
}
