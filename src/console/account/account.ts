import { decodeJwt } from "jose/jwt/decode";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { createClient, HaversackError, type User } from "../../client/index.ts";
import { refusal } from "../state/query.ts";
import { type Signal, signal } from "../state/signal.ts";

/** Who is signed in. The claims only decide what is offered; the service decides what is allowed. */
export interface Account {
  user: User;
  /** The user and tenant that the token names. */
  name?: string;
  canWrite: boolean;
  /** Someone who has opened a share. They can read its files, and nothing else of the user's. */
  isVisitor?: boolean;
  /** The one session that a bound token reaches. */
  boundTo?: string;
  reachable: Signal<boolean>;
}

/** A host that does its own authentication may take a token that is no JWT, or a cookie and no token. */
function claimsOf(bearer = ""): Record<string, unknown> {
  try {
    return decodeJwt(bearer);
  } catch {
    return {};
  }
}

/** The same for two tokens that act as the same user, with the same rights. */
export function identityOf(bearer: string | undefined): string {
  const { sub, tenant, scope, session } = claimsOf(bearer);
  return JSON.stringify(sub === undefined ? [bearer] : [sub, tenant, scope, session]);
}

async function refusalIn(response: Response): Promise<HaversackError> {
  const { code = "unauthorized", detail = "The token was refused." } = await response.json().catch(() => ({}));
  return new HaversackError(code, detail);
}

/** An account takes each new token of its identity from `latest`, and never one of another. */
export function openAccount(latest: () => string | undefined = () => undefined): Account {
  let bearer = latest();
  const { sub, tenant, scope, session } = claimsOf(bearer);
  const reachable = signal(true);

  function token(): string {
    if (latest() !== bearer && identityOf(latest()) === identityOf(bearer)) bearer = latest();
    return bearer ?? "";
  }

  async function watchedFetch(url: string, init: RequestInit): Promise<Response> {
    const sent = bearer;
    try {
      const response = await fetch(url, init);
      reachable.set(response.status < 502);
      const refused = response.status === 401 && (await refusalIn(response.clone()));
      // A late answer to an old token says nothing of the new one.
      if (refused && sent === latest()) refusal.set(refused);
      return response;
    } catch (error) {
      if (!init.signal?.aborted) reachable.set(false);
      throw error;
    }
  }

  return {
    // Relative to the page, so it holds wherever the app is mounted.
    user: createClient({ url: new URL(".", location.href).href, token, fetch: watchedFetch }),
    name: [sub, tenant].filter(Boolean).join(" · ") || undefined,
    canWrite: scope === undefined || String(scope).split(/[ ,]/).includes("write"),
    boundTo: typeof session === "string" ? session : undefined,
    reachable,
  };
}

export const AccountContext = createContext(undefined as unknown as Account);

export const useAccount = (): Account => useContext(AccountContext);
