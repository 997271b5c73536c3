import type { Context } from "hono";
import type { Tool } from "../src/agents/tools/tool.ts";
import type { Access } from "../src/auth/access.ts";
import type { IdentityProvider } from "../src/auth/tokens.ts";
import type { Bucket } from "../src/bucket/bucket.ts";
import type { Tally } from "../src/bucket/wrappers/counted.ts";
import type { Limits } from "../src/contract/limits.ts";
import type { OperatorAction } from "../src/contract/tenant.ts";

/** One request, as it is logged. It holds no token, link, id of a session, path or content. */
export interface LogLine {
  id: string;
  method: string;
  /** The route's template, such as `/v1/sessions/{id}/history`. */
  route: string;
  status: number;
  ms: number;
  tenant?: string;
  /** What an operator asked for, of the tenant or of its `user`. `by` is the user of the operator's token. */
  action?: Omit<OperatorAction, "tenant"> & { by: string };
  bucket?: Tally;
  /** The error's code. */
  code?: string;
  /** For a failure of the service itself, what went wrong. */
  cause?: string;
}

/** What `createApp` needs. `optionsFrom` reads these from the environment. */
export interface AppOptions {
  /** One bucket, or a function that gives each tenant's. */
  bucket: Bucket | ((tenant: string) => Bucket | Promise<Bucket>);
  /** 32 bytes or more. It verifies tokens and signs links. Without it nothing is served. */
  secret: string | undefined;
  /** Also accepted, for tokens and links, while the secret is being rotated. */
  previousSecret?: string;
  provider?: IdentityProvider;
  /** The host's own authentication, in place of tokens. Returning nothing answers 401. */
  authenticate?: (context: Context) => Access | null | undefined | Promise<Access | null | undefined>;
  /** Where links point, when that is not where requests arrive, as behind a proxy. */
  url?: string;
  /** Origins whose pages may call the service, or "*". */
  corsOrigins?: readonly string[];
  limits?: Partial<Limits>;
  /** Tools to offer over MCP beside the usual ones, such as `bashTool()` of `haversack/shell`. */
  mcpTools?: readonly Tool[];
  /** Ring slots for new logs. */
  ring?: number;
  /** Asked once a request, with the tenant as the key. The Workers rate-limit binding fits. */
  rateLimiter?: { limit(options: { key: string }): Promise<{ success: boolean }> };
  /** Bucket calls that one request may make; a live tail ends before it gets there. No limit by default. */
  subrequests?: number;
  /** One line of JSON on the console by default. */
  log?: (line: LogLine) => void;
}
