import type { Workspace } from "../contract/files.ts";
import { parseId } from "../contract/ids.ts";
import type { UndoResult, Versioned } from "../contract/versions.ts";
import { inSteps } from "../wire/steps.ts";
import { type Call, segment, type Transport } from "./transport.ts";

const labelPath = (label: string, action = ""): string => `/labels${segment(label, "label")}${action}`;

/** A workspace's methods for labels. `open` gives the workspace for a transport that names one. */
export function remoteLabels(
  transport: Transport,
  open: (transport: Transport) => Workspace,
): Omit<Versioned, "versions"> & Pick<Workspace, "track"> {
  const { json, send, steps } = transport;
  const revert =
    (action: string): Versioned["undo"] =>
    async (label, options = {}) => {
      const call: Call = { method: "POST", path: labelPath(label, action), repeat: "safe" };
      const [restored, conflicts]: [string[], string[]] = [[], []];
      const last = await inSteps(options, async (cursor) => {
        const step = await json<UndoResult>({ ...call, query: { force: options.force, cursor } });
        restored.push(...step.restored);
        conflicts.push(...step.conflicts);
        return step;
      });
      return { ...last, restored, conflicts };
    };
  return {
    track(label) {
      parseId(label, "label");
      let hasWritten = false;
      function labelled(call: Call): Call {
        hasWritten ||= !!call.method && !/^\/(links|batch\/read)/.test(call.path ?? "");
        // A label given to a handle that has one takes its place.
        return { ...call, query: { label, ...call.query } };
      }
      const workspace = open({
        ...transport,
        send: (call, read) => send(labelled(call), read),
        json: (call) => json(labelled(call)),
        steps: (call, options) => steps(labelled(call), options),
      });
      return { ...workspace, mayHaveChanged: () => hasWritten };
    },
    changes: async (label, query) => json({ path: labelPath(label, "/changes"), query }),
    undo: revert("/undo"),
    redo: revert("/redo"),
    eraseVersions: async (label, options) =>
      steps({ method: "DELETE", path: labelPath(label), repeat: "safe" }, options),
  };
}
