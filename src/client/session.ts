import type { Precondition } from "../contract/calls.ts";
import { MAIN_LOG } from "../contract/history.ts";
import { parseId } from "../contract/ids.ts";
import type { RawState } from "../contract/state.ts";
import type { Session } from "../contract/store.ts";
import { historyOver, stateOver } from "../wire/codec.ts";
import { versionOfAnswer } from "../wire/headers.ts";
import { parseEntry } from "../wire/jsonl.ts";
import { remoteAttachments } from "./attachments.ts";
import { remoteLog } from "./history.ts";
import { remoteSharing } from "./shares.ts";
import { type Call, orNull, segment, type Transport } from "./transport.ts";
import { remoteWorkspace } from "./workspace.ts";

export { segment };

function remoteState(state: Transport): RawState {
  const document = async (response: Response): Promise<{ value: string; version: string }> => ({
    value: await response.text(),
    version: versionOfAnswer(response.headers),
  });
  return {
    get: () => orNull(state.send({}, document)),
    put: async (value, terms) =>
      state.json({ method: "PUT", body: parseEntry(value, state.limits), terms, repeat: "keyed" }),
    delete: async (terms) => !!(await orNull(state.json({ method: "DELETE", terms, repeat: "keyed" }))),
  };
}

/** A conditional call is not sent again when its answer is lost: it would fail on its own success. */
const onTerms = ({ ifVersion, ifAbsent }: Precondition = {}): Call =>
  ifVersion === undefined && !ifAbsent ? { repeat: "safe" } : { terms: { ifVersion, ifAbsent } };

export function remoteSession(api: Transport, id: string): Session {
  const session = api.withPath(`/sessions${segment(id, "session")}`);
  return {
    id,
    files: remoteWorkspace(session),
    notes: remoteWorkspace(session.withPath("/notes")),
    attachments: remoteAttachments(session.withPath("/attachments")),
    history: (log = MAIN_LOG, codec = undefined) =>
      historyOver(remoteLog(session, parseId(log, "log")), api.limits, codec),
    logs: (query) => session.json({ path: "/logs", query }),
    state: (name, codec) => stateOver(remoteState(session.withPath(`/state${segment(name, "state")}`)), codec),
    states: (query) => session.json({ path: "/state", query }),
    ...remoteSharing(session),
    info: () => orNull(session.json({})),
    update: (json, { ifExists, touch, ...terms } = {}) =>
      session.json({ method: "PATCH", json, query: { ifExists, touch }, ...onTerms(terms) }),
    zip: () => session.send({ path: "/archive" }, (response) => response.body as ReadableStream<Uint8Array>),
    delete: (options) => session.steps({ method: "DELETE", ...onTerms({ ifVersion: options?.ifVersion }) }, options),
  };
}
