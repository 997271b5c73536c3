import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import type { Context } from "@deepseek-ai/cordis";
import {
  FileSystem,
  type FsDirEntry,
  type FsEditOutcome,
  type FsEditRequest,
  FsError,
  type FsInfo,
  type FsTarget,
  FsVersion,
  type FsWriteIntent,
  type FsWriteOutcome,
} from "@deepseek-ai/dsh-fs";
import type { FileContent } from "../../contract/files.ts";
import { type Clock, systemClock } from "../../wire/clock.ts";
import { withFsErrors } from "./failures.ts";
import { type FileLocation, FileLocations, keyOf, type PluginOptions } from "./locations.ts";
import { entriesAt, infoAt, openFile, refuseMissing, refuseOver, textPieces, wholeText } from "./reading.ts";
import { sandboxOf, type WritePolicy } from "./sandbox.ts";
import { type Destination, editText, writeText } from "./writing.ts";

/**
 * DeepSeek Harness's `ctx.fs`. Each session finds its own workspace at its working directory, and nothing outside it.
 *
 * @example
 * await ctx.plugin(HaversackFileSystem, { store, tenant: "acme", user: "u1" });
 */
export class HaversackFileSystem extends FileSystem {
  // Cordis calls a service through a proxy, which `#` fields do not allow.
  private readonly locations: FileLocations;
  private readonly clock: Clock;

  constructor(ctx: Context, options: PluginOptions) {
    super(ctx);
    this.locations = new FileLocations(ctx, options);
    this.clock = options.clock ?? systemClock;
    // A host may run a tool for an agent outside that agent's loop.
    ctx.on("tools/execute", ({ agent }, next) => {
      if (!agent) return next();
      return ctx.get("agents")?.withInitiator(agent, next) ?? this.withSession(agent.session.id, next);
    });
  }

  /** Names the session for work outside a turn, such as a browser's request for an image. It need not be live. */
  withSession<T>(id: string, work: () => T): T {
    return this.locations.withSession(id, work);
  }

  /** The workspace that a target lies in, and its path there, which is null if it lies outside. */
  locate(target: FsTarget): Promise<FileLocation> {
    return this.locations.locate(target);
  }

  override get sandboxMode(): FileSystem["sandboxMode"] {
    return sandboxOf(this.ctx)?.defaultMode;
  }

  resolve(path: string, { cwd, signal }: { cwd?: string; signal?: AbortSignal } = {}): Promise<FsTarget> {
    return withFsErrors(signal, async () => {
      if (!path.trim()) throw new FsError("The path is empty.", "FS_NOT_FOUND");
      return this.locations.resolve(path, cwd);
    });
  }

  processPath(target: FsTarget): string {
    return target.displayPath;
  }

  fileUrl(target: FsTarget): string {
    return pathToFileURL(target.displayPath).href;
  }

  contains(parent: FsTarget, child: FsTarget): boolean {
    const [[session, outer], [other, inner]] = [keyOf(parent), keyOf(child)];
    if (session !== other || outer === null || inner === null) return parent.targetKey === child.targetKey;
    return outer === "" || `${inner}/`.startsWith(`${outer}/`);
  }

  stat(target: FsTarget, signal?: AbortSignal): Promise<FsInfo | undefined> {
    return withFsErrors(signal, async () => infoAt(await this.locate(target)));
  }

  async lstat(path: string, options?: { cwd?: string }, signal?: AbortSignal): Promise<FsInfo | undefined> {
    return this.stat(await this.resolve(path, { ...options, signal }), signal);
  }

  readText(target: FsTarget, signal?: AbortSignal): Promise<string> {
    return withFsErrors(signal, async () => wholeText(await this.open(target), signal));
  }

  streamText(target: FsTarget, signal?: AbortSignal): Promise<AsyncIterable<string>> {
    return withFsErrors(signal, async () => textPieces(await this.open(target), signal));
  }

  readBytes(target: FsTarget, signal: AbortSignal | undefined, maxBytes: number): Promise<Uint8Array> {
    return withFsErrors(signal, async () => {
      const file = await this.open(target);
      await refuseOver(file, maxBytes);
      return file.bytes();
    });
  }

  listDir(target: FsTarget, signal?: AbortSignal): Promise<FsDirEntry[]> {
    return withFsErrors(signal, async () => {
      const location = await this.locate(target);
      const entries = await entriesAt(location, target.displayPath, {}, signal);
      return entries
        .sort((a, b) => a.name.localeCompare(b.name))
        .map(({ name, type, size, version }) => {
          const child = { ...location, path: posix.join(location.path ?? "", name) };
          const entry = { name, type, target: this.locations.targetAt(child, join(target.displayPath, name)) };
          return version === undefined ? entry : { ...entry, size, version: FsVersion(version) };
        });
    });
  }

  writeText(
    target: FsTarget,
    content: string,
    expected?: FsWriteIntent,
    signal?: AbortSignal,
    policy?: WritePolicy,
  ): Promise<FsWriteOutcome> {
    return withFsErrors(signal, async () =>
      writeText(await this.destination(target, signal, policy), content, expected),
    );
  }

  editText(
    target: FsTarget,
    edit: FsEditRequest,
    expected?: { version: FsVersion },
    signal?: AbortSignal,
    policy?: WritePolicy,
  ): Promise<FsEditOutcome> {
    return withFsErrors(signal, async () =>
      editText(await this.destination(target, signal, policy), edit, expected?.version),
    );
  }

  private async open(target: FsTarget): Promise<FileContent> {
    return openFile(await this.locate(target), target.displayPath);
  }

  private async destination(
    target: FsTarget,
    signal: AbortSignal | undefined,
    policy: WritePolicy,
  ): Promise<Destination> {
    const shown = target.displayPath;
    const session = this.ctx.get("agents")?.currentInitiator()?.session;
    if ((policy ?? sandboxOf(this.ctx)?.resolve({ session }))?.mode === "read-only") {
      // The tools offer to ask for wider access only if they passed the policy.
      const code = policy ? "FS_SANDBOX_DENIED" : "FS_PERMISSION_DENIED";
      throw new FsError(`"${shown}" cannot be changed in read-only mode.`, code);
    }
    const location = await this.locate(target);
    const { files, path } = location;
    if (path === null) throw new FsError(`"${shown}" is outside the session's directory.`, "FS_PERMISSION_DENIED");
    await this.locations.prepareWrite(location.session);
    return path ? { files, path, clock: this.clock, signal } : refuseMissing(location, shown, "file");
  }
}
