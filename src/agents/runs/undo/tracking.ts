import type { TrackedWorkspace, Workspace } from "../../../contract/files.ts";
import { parseId } from "../../../contract/ids.ts";
import type { Run } from "../../run.ts";
import type { RunsOptions } from "../options.ts";
import type { Outcome } from "../protocol.ts";

function isLabel(id: string): boolean {
  try {
    return Boolean(parseId(id, "label"));
  } catch {
    return false;
  }
}

/** The workspace in which a thread's turns are tracked, as one request sees it. */
export class ThreadFiles {
  readonly #run: Run;
  readonly #setting: NonNullable<RunsOptions<never>["trackFiles"]>;
  #label: string | undefined;
  #untracked: Workspace | undefined;
  #tracked: TrackedWorkspace | undefined;

  constructor(run: Run, { trackFiles = true }: Pick<RunsOptions<never>, "trackFiles">) {
    this.#run = run;
    this.#setting = trackFiles;
  }

  /** Where labels are undone, and their changes read. */
  async workspace(): Promise<Workspace> {
    if (this.#setting !== "shared") return this.#run.session().files;
    this.#watch();
    const given = await this.#run.files();
    return this.#untracked ?? given;
  }

  /** Tracks the run's changes from here on, under the reply's id if that is known. Returns the label, if it tracks. */
  track(replyId: string | undefined, otherwise: string): string | undefined {
    if (!this.#setting) return undefined;
    // An imported reply may have any id.
    this.#label = replyId !== undefined && isLabel(replyId) ? replyId : otherwise;
    this.#tracked = undefined;
    this.#watch();
    return this.#label;
  }

  #watch(): void {
    this.#run.trackFiles((workspace) => {
      this.#untracked = workspace;
      if (!this.#label || (this.#setting !== "shared" && workspace !== this.#run.session().files)) return undefined;
      this.#tracked ??= workspace.track(this.#label);
      return this.#tracked;
    });
  }

  /** For the run that this request holds. If it broke off, a tool of it may still be about to write. */
  mayHaveChanged(outcome: Outcome): boolean {
    return this.#tracked !== undefined && (outcome !== "finished" || this.#tracked.mayHaveChanged());
  }

  /** For a run that died. If the store cannot say, it counts as changed, which costs only a later look. */
  async hasChanges(label: string): Promise<boolean> {
    const page = this.workspace().then((files) => files.changes(label, { limit: 1, diff: false }));
    return page.then(({ changes, cursor }) => changes.length > 0 || cursor !== undefined).catch(() => true);
  }
}
