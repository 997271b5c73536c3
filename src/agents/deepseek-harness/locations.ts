import { realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Context } from "@deepseek-ai/cordis";
import { type FsTarget, FsTargetKey } from "@deepseek-ai/dsh-fs";
import { type Session, type SessionHeader, SessionId } from "@deepseek-ai/dsh-session";
import { HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { createHarness, type Harness } from "../harness.ts";
import type { Run, RunOptions } from "../run.ts";
import { sandboxOf } from "./sandbox.ts";

/** Whose sessions a DeepSeek Harness context keeps, and where. It has no users of its own, so a context serves one. */
export interface PluginOptions extends RunOptions {
  tenant: string;
  user: string;
}

/** What a target's key holds. `path` is in the session's workspace, and null for anything outside its directory. */
type Key = [session: string, path: string | null, outside?: string];

/** A path in one session's files. */
export interface FileLocation {
  session: string;
  path: string | null;
  files: Workspace;
}

function pathWithin(root: string, absolute: string): string | null {
  const path = relative(root, absolute);
  return path.split(sep)[0] === ".." || isAbsolute(path) ? null : parsePath(path);
}

export const keyOf = (target: FsTarget): Key => JSON.parse(target.targetKey);

/** Ties each path to a session when it is resolved, so that the rest of the operation cannot reach another. */
export class FileLocations {
  readonly #ctx: Context;
  readonly #harness: Harness;
  /** A live session keeps its run, whose writes are refused once the stored session is deleted. */
  readonly #runs = new WeakMap<Session, Run>();
  readonly #written = new WeakSet<Session>();
  readonly #workspaces = new WeakMap<FsTarget, Workspace>();

  constructor(ctx: Context, options: PluginOptions) {
    this.#ctx = ctx;
    this.#harness = createHarness(options);
  }

  withSession<T>(session: string, work: () => T): T {
    const agents = this.#ctx.get("agents");
    return this.#harness.withSession({ session }, () => (agents ? agents.withoutInitiator(work) : work()));
  }

  /** The agent comes first: its loop outlives the request that started it, and inherits that request's session. */
  currentId(): SessionId {
    const agent = this.#ctx.get("agents")?.currentInitiator();
    return agent?.session.id ?? SessionId(this.#harness.open().session().id);
  }

  async resolve(given: string, cwd?: string): Promise<FsTarget> {
    const home = await this.#homeOf(this.currentId());
    const root = resolve(home.cwd ?? sandboxOf(this.#ctx)?.workspaceRoot ?? sep);
    const absolute = resolve(root, cwd ?? "", given);
    // The file tools follow the host's links in the directory's name before they pass it.
    const path = pathWithin(root, absolute) ?? pathWithin(await realpath(root).catch(() => root), absolute);
    return this.targetAt({ session: home.id, path, files: await this.#filesOf(home.id) }, absolute);
  }

  targetAt({ session, path, files }: FileLocation, displayPath: string): FsTarget {
    const key: Key = path === null ? [session, path, displayPath] : [session, path];
    const target = { targetKey: FsTargetKey(JSON.stringify(key)), displayPath };
    this.#workspaces.set(target, files);
    return target;
  }

  async locate(target: FsTarget): Promise<FileLocation> {
    const [session, path] = keyOf(target);
    return { session, path, files: this.#workspaces.get(target) ?? (await this.#filesOf(SessionId(session))) };
  }

  /** A run is held to its session only from its first write. Before that one, storing the events shows a delete. */
  async prepareWrite(id: string): Promise<void> {
    const sessions = this.#ctx.get("sessions");
    const live = sessions?.get(SessionId(id));
    if (!live || this.#written.has(live)) return;
    await sessions?.flush(live);
    this.#written.add(live);
  }

  #filesOf(id: SessionId): Promise<Workspace> {
    const live = this.#ctx.get("sessions")?.get(id);
    const run = (live && this.#runs.get(live)) ?? this.#harness.open({ session: id });
    if (live) this.#runs.set(live, run);
    return run.files();
  }

  /** The session whose files `id` works on: its own, or for a subagent those of the session that it works for. */
  async #homeOf(id: SessionId, below: readonly string[] = []): Promise<SessionHeader> {
    const header =
      this.#ctx.get("sessions")?.get(id)?.header ??
      (await this.#ctx.get("sessionPersistence")?.readFrom(id, Number.MAX_SAFE_INTEGER))?.meta;
    if (!header) throw new HaversackError("not_found", `There is no session ${JSON.stringify(id)}.`);
    const parent = header.origin === "subagent" ? header.parentSession : undefined;
    return parent === undefined || below.includes(parent) ? header : this.#homeOf(parent, [...below, id]);
  }
}
