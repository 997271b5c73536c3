import { uiAttachments } from "../../../src/agents/attachments/ai-sdk.ts";
import { ThreadAttachments } from "../../../src/agents/attachments/thread.ts";
import { openRun } from "../../../src/agents/run.ts";
import { copyPathOf, parseReference, referencesIn } from "../../../src/contract/attachments.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";

export const SESSION = "s";

/** Each attachment holds a mark of the operation that brought it, and is named after it. */
export const markOf = (id: number) => `content-${id}.`;

const messageOf = (id: number, url: string) => ({
  id: `m${id}`,
  role: "user",
  parts: [{ type: "file", mediaType: "text/plain", filename: `${id}.txt`, url }],
});

export function callsOf(world: World) {
  const { random } = world;

  function call(kind: string, work: (run, request, id: number, replica: Replica) => Promise<unknown>) {
    const operation = Object.assign(begin(world, { kind }), { request: {} });
    return send(world, operation, world.replica(), (replica) => {
      const options = { store: { user: () => replica.user }, tenant: "t", user: "u", clock: replica.clock };
      return work(openRun(options, { session: SESSION }), operation.request, operation.id, replica);
    });
  }

  /** As a chat adapter opens a turn. */
  async function turn(run, request, message, keeps = false) {
    const history = run.session().history();
    const attachments = new ThreadAttachments(run, uiAttachments);
    attachments.receive([message]);
    const { entries, version } = await history.read();
    attachments.recognise(entries);
    await attachments.store([message]);
    Object.assign(request, { names: message.parts[0].url, namedAt: world.time.tick() });
    const edit = keeps && entries.length ? { from: entries.length - 1, keep: true, ifVersion: version } : {};
    await history.commit({ entries: [message], ...edit });
  }

  const inline = (id: number) => messageOf(id, `data:text/plain;base64,${btoa(markOf(id))}`);

  async function anyMessage(run) {
    const { entries, version } = await run.session().history().read();
    const from = random.between(0, Math.max(entries.length - 1, 0));
    return { from, version, reference: entries[from]?.parts[0].url };
  }

  return {
    send: () => call("send", (run, request, id) => turn(run, request, inline(id))),
    edit: () => call("edit", (run, request, id) => turn(run, request, inline(id), true)),
    upload: () => call("upload", (run, _, id) => run.session().attachments.add(markOf(id), { name: `${id}.txt` })),
    /** Sends what was uploaded more than a day ago. */
    sendOld: () =>
      call("sendOld", (run, request, id) => {
        const [upload] = world.operations.find(({ kind }) => kind === "upload").attempts;
        return turn(run, request, messageOf(id, upload.value.reference));
      }),
    /** A host's other log names an attachment too. */
    share: () =>
      call("share", async (run, request) => {
        request.shares = (await anyMessage(run)).reference;
        if (request.shares) await run.session().history("other").append([request.shares]);
      }),
    redact: () =>
      call("redact", async (run, request) => {
        const { from, version, reference } = await anyMessage(run);
        request.erases = reference ? [reference] : [];
        if (reference) await run.session().history().splice({ from, remove: 1, ifVersion: version });
      }),
    eraseBranch: () =>
      call("eraseBranch", async (run, request) => {
        const history = run.session().history();
        const [branch] = await history.branches();
        const named = referencesIn(JSON.stringify(branch ? await history.readBranch(branch.id) : []));
        request.erases = branch && (await history.eraseBranch(branch.id)) ? named : [];
      }),
    changeCopy: () =>
      call("changeCopy", async (run, request, id) => {
        const { reference } = await anyMessage(run);
        request.path = reference && copyPathOf(parseReference(reference).path);
        if (reference) await run.session().files.write(request.path, `work-${id}`);
      }),
    replace: () =>
      call("replace", async (run) => {
        const { reference } = await anyMessage(run);
        if (reference) await run.session().attachments.raw.write(parseReference(reference).path, "forged");
      }),
    fork: () =>
      call("fork", async (run, request, id) => {
        request.to = `fork-${id}`;
        await run.user.fork(SESSION, request.to, { at: random.pick([undefined, undefined, 1]) });
      }),
    deleteLog: () => call("deleteLog", (run) => run.session().history().delete()),
    deleteSession: () => call("deleteSession", (run) => run.session().delete()),
    sweep: () => call("sweep", (_run, _request, _id, { options }) => sweep({ ...options, cursor: "" })),
  };
}
