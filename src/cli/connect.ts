import type { Access } from "../auth/access.ts";
import { createClient } from "../client/index.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { type Limits, limitsWith } from "../contract/limits.ts";
import type { WorkspaceId } from "../contract/links.ts";
import type { User } from "../contract/store.ts";
import { missing } from "./failure.ts";
import { callerIn, type IdentityOptions, secretIn } from "./identity.ts";
import { notedServer, startedWorker } from "./local.ts";
import { findStorage, type Storage, usesS3 } from "./storage.ts";

export interface ConnectOptions extends IdentityOptions {
  url?: string;
  token?: string;
  json?: boolean;
}

export interface WorkspaceOptions extends ConnectOptions {
  in: WorkspaceId["kind"];
  label?: string;
}

interface Needs {
  /** What has to be done by a running service, if anything does. */
  service?: string;
  /** The lifetime, in seconds, and the grants of a token that the command signs for itself. */
  expiresIn?: number;
  workspaces?: Access["workspaces"];
}

/** The service's limits, by which imports and uploads are cut. The settings are slow to load, and seldom needed. */
export async function limitsInForce(): Promise<Limits> {
  const settings = process.env.HAVERSACK_LIMITS ? await import("../../functions/settings.ts") : undefined;
  return limitsWith(settings?.settingsIn(process.env).HAVERSACK_LIMITS);
}

async function ownTokens(options: ConnectOptions, isLocal: boolean, needs: Needs): Promise<() => Promise<string>> {
  if (!isLocal && !process.env.HAVERSACK_SECRET) {
    throw new HaversackError("misconfigured", "Set HAVERSACK_TOKEN, or HAVERSACK_SECRET to have a token signed.");
  }
  const { expiresIn, workspaces } = needs;
  const terms = { secret: secretIn(options, isLocal), ...callerIn(options, isLocal), expiresIn, workspaces };
  const { signToken } = await import("../auth/tokens.ts");
  return () => signToken(terms);
}

async function overHttp(url: string, options: ConnectOptions, needs: Needs): Promise<User> {
  const isLocal = (startedWorker(options.data) ?? notedServer(options.data))?.url === new URL(url).origin;
  const token = options.token ?? (await ownTokens(options, isLocal, needs));
  return createClient({ url, token, limits: await limitsInForce() });
}

async function inProcess({ disk }: Storage, options: ConnectOptions): Promise<User> {
  const caller = callerIn(options, !usesS3());
  const [{ optionsFrom }, { createStore }] = await Promise.all([
    import("../../functions/settings.ts"),
    import("../store.ts"),
  ]);
  const { bucket: given, limits, ring } = await optionsFrom(process.env, disk);
  const bucket = typeof given === "function" ? await given(caller.tenant) : given;
  return createStore({ bucket, limits, ring }).user(caller);
}

/** The user's sessions: at the URL, or in the S3 bucket, or with `npm start`, or in the local folder or its server. */
export async function connect(options: ConnectOptions, needs: Needs = {}): Promise<User> {
  const url = options.url ?? (usesS3() ? undefined : startedWorker(options.data)?.url);
  if (url) return overHttp(url, options, needs);
  const storage = await findStorage(options.data, "or give --url, or set S3_BUCKET");
  if (storage.server) return overHttp(storage.server.url, options, needs);
  const service = options.token ? "A token" : needs.service;
  if (!service) return inProcess(storage, options);
  const advice = usesS3() ? "Give its --url." : 'Run "haversack serve" in this folder, or give --url.';
  throw new HaversackError("misconfigured", `${service} needs a running service. ${advice}`);
}

/** The files that `name` and `--in` stand for. */
export async function connectWorkspace(name: string, options: WorkspaceOptions, needs?: Needs): Promise<Workspace> {
  const workspaces = options.in === "tenant" ? { [`tenant:${name}`]: "write" as const } : undefined;
  const user = await connect(options, { ...needs, workspaces });
  const { in: place, label } = options;
  const isShared = place === "user" || place === "tenant";
  const files = isShared ? user.workspace(place, name) : user.session(name)[place === "notes" ? "notes" : "files"];
  return label === undefined ? files : files.track(label);
}

/** A mistyped id must not pass for a session with nothing in it. */
export async function requireSession(id: string, options: ConnectOptions & Partial<WorkspaceOptions>): Promise<void> {
  if (options.in === "user" || options.in === "tenant") return;
  if (!(await (await connect(options)).session(id).info())) missing("session", id);
}
