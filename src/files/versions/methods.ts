import { runSteps } from "../../bucket/budget.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { Workspace } from "../../contract/files.ts";
import { parseId } from "../../contract/ids.ts";
import { parseFilePath } from "../../contract/paths.ts";
import type { Versioned } from "../../contract/versions.ts";
import { forReading } from "../changes/memory.ts";
import { listChanges } from "./changes.ts";
import { eraseLabel } from "./erase.ts";
import { listVersions } from "./kept.ts";
import { tracked } from "./tracking.ts";
import { undoLabel } from "./undo.ts";

/** A workspace's methods for versions. `open` gives the workspace for a tracked scope. */
export function versionMethods(scope: Scope, open: (scope: Scope) => Workspace): Versioned & Pick<Workspace, "track"> {
  return {
    track(label) {
      let hasNoted = false;
      const onChange = (): void => {
        hasNoted = true;
      };
      return { ...open(tracked(scope, { label: parseId(label, "label"), onChange })), mayHaveChanged: () => hasNoted };
    },
    changes: async (label, options = {}) => listChanges(forReading(scope), parseId(label, "label"), options),
    undo: async (label, options = {}) => undoLabel(scope, parseId(label, "label"), false, options),
    redo: async (label, options = {}) => undoLabel(scope, parseId(label, "label"), true, options),
    versions: async (path, options = {}) => listVersions(forReading(scope), parseFilePath(path), options),
    eraseVersions: async (label, options = {}) =>
      runSteps(scope, ["erase versions", parseId(label, "label")], {}, options, (step) =>
        eraseLabel(step, label).then((isDone) => !isDone && {}),
      ),
  };
}
