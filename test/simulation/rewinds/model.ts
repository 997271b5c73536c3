/** What one run did to one file. `undone` is set once an undo has put `before` back. */
interface Write {
  reply: string;
  path: string;
  before?: string;
  after?: string;
  undone?: boolean;
}

/** The files, and for each message the runs that it stands for, each with its writes. */
export interface Model {
  files: Record<string, string | undefined>;
  runs: Record<string, Write[][]>;
  /** For each file that a run was the last to change, that write. */
  makers: Record<string, Write | undefined>;
  /** Of the last request. */
  conflicts: string[];
}

function shift(model: Model, path: string, from?: string, to?: string) {
  const fits = model.files[path] === from;
  if (fits) [model.files[path], model.makers[path]] = [to, undefined];
  else if (model.files[path] !== to) model.conflicts.push(path);
  return fits;
}

/** A file that another run made by the very same change is that run's, so an undo leaves it. */
function isAnothers({ makers }: Model, { reply, path, before, after }: Write) {
  const maker = makers[path];
  return maker && maker.reply !== reply && maker.before === before && maker.after === after && after !== undefined;
}

const writesOf = (model: Model, ids: string[]) => ids.flatMap((id) => model.runs[id] ?? []).flat();

/** Takes the files from one list of messages to another. */
export function travel(model: Model, from: string[], to: string[]) {
  const shared = [...from, undefined].findIndex((id, at) => id === undefined || id !== to[at]);
  for (const write of writesOf(model, from.slice(shared)).reverse())
    if (isAnothers(model, write)) model.conflicts.push(write.path);
    else if (shift(model, write.path, write.after, write.before)) write.undone = true;
  for (const { path, before, after, undone } of writesOf(model, to.slice(shared)))
    if (undone) shift(model, path, before, after);
  return model;
}

/** What a run's writes may have led to. Nothing if the run saw other files. */
function written(model: Model, { writes }, carrier: string): Model[] {
  if (writes.some(({ path, before }) => model.files[path] !== before)) return [];
  const answered = writes.filter(({ isAcknowledged }) => isAcknowledged);
  // A write is noted before it is sent, so one that got no answer may have been noted, or noted and stored.
  const ways = [{ noted: writes, landed: writes }];
  if (answered.length < writes.length)
    ways.push({ noted: writes, landed: answered }, { noted: answered, landed: answered });
  return ways.map(({ noted, landed }) => {
    const next = structuredClone(model);
    for (const write of landed) [next.files[write.path], next.makers[write.path]] = [write.after, write];
    next.runs[carrier] = [...(next.runs[carrier] ?? []), structuredClone(noted)];
    return next;
  });
}

/** What a turn may have led to, given the ids of the thread's messages before and after it. */
export function afterTurn(model: Model, turn, before: string[], after: string[]): Model[] {
  const { planned, reply, writes, isRegeneration } = turn;
  const unopened = !writes.length && String(before) === String(after) ? [structuredClone(model)] : [];
  const question = planned?.at(-1);
  if (!after.includes(question)) return unopened;
  const replaces = isRegeneration && before.length > planned.length;
  travel(model, before, planned);
  if (!replaces) {
    travel(model, [question], []);
    model.runs[question] = [];
  }
  if (after.includes(reply)) return written(model, turn, reply);
  if (!replaces) return [...unopened, ...written(model, turn, question)];
  const putBack = written(model, turn, reply).map((each) =>
    travel({ ...each, conflicts: [] }, [...planned, reply], before),
  );
  // A write that got no answer may land even after that, if its file is as it saw it.
  const late = writes.find(({ isAcknowledged }) => !isAcknowledged);
  const overtaken = putBack.filter(({ files }) => late && files[late.path] === late.before);
  const landedLate = overtaken.map((each) => ({
    ...structuredClone(each),
    files: { ...each.files, [late.path]: late.after },
    makers: { ...each.makers, [late.path]: late },
  }));
  // A write that is under way when its run fails may land first, and give its file the old answer's content.
  const last = writes.at(-1);
  const landedBetween = putBack
    .filter(({ files }) => last && files[last.path] === last.after)
    .map((each) => ({ ...structuredClone(each), makers: { ...each.makers, [last.path]: last } }));
  return [...unopened, ...putBack, ...landedLate, ...landedBetween];
}
