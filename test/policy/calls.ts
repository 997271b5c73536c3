import type { Session, User } from "../../src/contract/store.ts";

export const SECRET_TEXT = "my card is 4111";

/** A session "s" with something of every kind in it, and what the calls below need to know of that. */
export async function furnish(user: User) {
  const session = user.session("s");
  const history = session.history();
  const first = await history.commit({ entries: [SECRET_TEXT, "old"], values: { note: { value: 1 } } });
  const { branch } = await history.splice({ ifVersion: first.version, from: 1, entries: ["new"], keep: true });
  await session.history("side").append([1]);
  await session.state("plan").put({ step: 1 });
  await session.files.writeMany(["a.md", "b.md", "out/c.md"].map((path) => ({ path, content: "x".repeat(2000) })));
  await session.files.createDirectory("empty");
  await session.files.track("turn").write("t.md", "tracked");
  await session.notes.write("n.md", "note");
  await user.workspace("user", "w").write("u.md", "user's");
  const { reference } = await session.attachments.add("picture", { name: "p.txt" });
  const upload = await session.files.uploads.start("big.bin");
  const part = await session.files.uploads.putPart("big.bin", upload, 1, "part", 4);
  const ticket = await history.raw.stage(['"staged"']);
  const share = await session.share();
  const uploadLink = await session.files.link("in.txt", { kind: "upload" });
  return { branch, reference, upload, part, ticket, share, uploadLink };
}

type Furniture = Awaited<ReturnType<typeof furnish>>;
type Calls = Record<string, (given: Furniture & { user: User; session: Session }) => Promise<unknown>>;

const versionOf = async (session: Session) => (await session.history().stat()).version;
const splice = async (session: Session, terms) =>
  session.history().splice({ ifVersion: await versionOf(session), ...terms });
const commit = (session: Session, change) => session.history().commit(change);

// Written apart from the product's own tables.

export const ADDING: Calls = {
  "a new file": ({ session }) => session.files.write("new.md", "x"),
  "a file from a stream": ({ session }) => session.files.write("new.md", new Blob(["x"]).stream()),
  "a batch": ({ session }) => session.files.writeMany([{ path: "new.md", content: "x" }]),
  "an edit": ({ session }) => session.files.edit("a.md", [{ append: "x" }]),
  "a directory": ({ session }) => session.files.createDirectory("d"),
  "a copy": ({ session }) => session.files.copy("out", "again"),
  "a tracked write": ({ session }) => session.files.track("t").write("a.md", ""),
  "a tracked move": ({ session }) => session.files.track("t").move("a.md", "z.md"),
  "an undo": ({ session }) => session.files.undo("turn"),
  "a redo": ({ session }) => session.files.redo("turn"),
  "a note": ({ session }) => session.notes.write("new.md", "x"),
  "a file of the user's": ({ user }) => user.workspace("user", "w").write("new.md", "x"),
  "a file of the tenant's": ({ user }) => user.workspace("tenant", "w").write("new.md", "x"),
  "a pinned write": ({ user }) => user.workspace("user", "w", { pin: {} }).write("new.md", "x"),
  "a new upload": ({ session }) => session.files.uploads.start("other.bin"),
  "a part": ({ session, upload }) => session.files.uploads.putPart("big.bin", upload, 1, "more", 4),
  "a completion": ({ session, upload, part }) => session.files.uploads.complete("big.bin", upload, [part]),
  "an upload link": ({ session }) => session.files.link("other.txt", { kind: "upload" }),
  async "an upload by an earlier link"({ uploadLink }) {
    const response = await fetch(uploadLink.url, { method: "PUT", body: "x" });
    if (!response.ok) throw await response.json();
  },
  "an append": ({ session }) => session.history().append(["x"]),
  "a raw append": ({ session }) => session.history().raw.append(['"x"']),
  "a merge": ({ session }) => session.history().merge([{ id: "m" }]),
  "an import": ({ session }) => session.history().import('"x"\n'),
  "a staged part": ({ session }) => session.history().raw.stage(['"x"']),
  "a commit of parts": ({ session, ticket }) => session.history().raw.commitStaged([ticket], []),
  "a splice that only inserts": ({ session }) => splice(session, { from: 2, entries: ["x"] }),
  "a splice that puts in much more": ({ session }) =>
    splice(session, { from: 0, remove: 1, entries: ["x".repeat(2000)] }),
  "a splice that keeps a branch": ({ session }) => splice(session, { from: 1, keep: true, entries: ["x"] }),
  "a value": ({ session }) => commit(session, { values: { more: { value: 1 } } }),
  "a branch": ({ session }) => commit(session, { addBranch: { position: 1, entries: ["x"] } }),
  "a lease": ({ session }) =>
    commit(session, { space: "haversack", ifValues: { lease: "0" }, values: { lease: { value: 1, leaseMs: 9000 } } }),
  "a close without a lease": ({ session }) =>
    commit(session, { space: "haversack", entries: ["x"], values: { lease: null } }),
  "a state document": ({ session }) => session.state("plan").put({ step: 2 }),
  "a new session": ({ user }) => user.session("other").update({ title: "x" }),
  "long metadata": ({ session }) => session.update({ patch: { text: "x".repeat(2000) } }),
  "a fork": ({ user }) => user.fork("s", "copy"),
  "an attachment": ({ session }) => session.attachments.add("x", { name: "q.txt" }),
  "an attachment in parts": ({ session }) => session.attachments.raw.uploads.start(`${"a".repeat(32)}/q.txt`),
  "an attachment's copy": ({ session, reference }) => session.attachments.copyToFiles(reference),
  "a share": ({ session }) => session.share(),
};

/** In an order in which each finds what it needs. */
export const NOT_ADDING: Calls = {
  "a title": ({ session }) => session.update({ title: "Renamed", patch: { pinned: true } }),
  "an executable bit": ({ session }) => session.files.setExecutable("a.md", true),
  "a move": ({ session }) => session.files.move("a.md", "z.md"),
  "a tracked delete": ({ session }) => session.files.track("t").delete("z.md"),
  "a file's delete": ({ session }) => session.files.delete("b.md"),
  "an empty directory's": ({ session }) => session.files.deleteDirectory("empty"),
  "a directory's": ({ session }) => session.files.removeDirectory("out", { recursive: true }),
  "a note's": ({ session }) => session.notes.delete("n.md"),
  "a shared file's": ({ user }) => user.workspace("user", "w").delete("u.md"),
  "erasing versions": ({ session }) => session.files.eraseVersions("turn"),
  "a switch": ({ session, branch }) => session.history().switchBranch(branch),
  "erasing a branch": async ({ session }) => session.history().eraseBranch((await session.history().branches())[0]?.id),
  "a redaction": ({ session }) => splice(session, { from: 0, remove: 1, entries: ["[this text has been removed]"] }),
  "a pop": ({ session }) => splice(session, { from: 1 }),
  "removing a value": ({ session }) => commit(session, { values: { note: null } }),
  "a document's delete": ({ session }) => session.state("plan").delete(),
  "a log's delete": ({ session }) => session.history("side").delete(),
  "a session's delete": ({ session }) => session.delete(),
};

export const WINDING_UP: Calls = {
  "an abort": ({ session, upload }) => session.files.uploads.abort("big.bin", upload),
  "discarding parts": ({ session, ticket }) => session.history().raw.discardStaged([ticket]),
  "an unshare": ({ session, share }) => session.unshare(share.id),
};

const text = async (url: string) => {
  const response = await fetch(url);
  if (!response.ok) throw await response.json();
  return response.text();
};

export const READING: Calls = {
  "a history": ({ session }) => session.history().read(),
  "a file": async ({ session }) => (await session.files.read("a.md")).text(),
  "a search": ({ session }) => session.files.search({ pattern: "x" }),
  "a document": ({ session }) => session.state("plan").get(),
  "the sessions": ({ user }) => user.sessions(),
  "a search of sessions": ({ user }) => user.search({ text: "card" }),
  "a zip": async ({ session }) => new Response(await session.zip()).arrayBuffer(),
  "a new link": async ({ session }) => text((await session.files.link("a.md")).url),
  "a share": ({ share }) => text(share.url),
};

/** How each call ended, one after another. */
export async function outcomesOf(calls: Calls, userOf: () => User, furniture: Furniture) {
  const outcomes: Record<string, string> = {};
  for (const [name, call] of Object.entries(calls)) {
    const user = userOf();
    outcomes[name] = await call({ ...furniture, user, session: user.session("s") }).then(
      () => "ok",
      (error) => error.code ?? String(error),
    );
  }
  return outcomes;
}

export const all = (calls: Calls, outcome: string) =>
  Object.fromEntries(Object.keys(calls).map((name) => [name, outcome]));
