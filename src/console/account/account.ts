import { decodeJwt } from "jose/jwt/decode";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { createClient, HaversackError, type User } from "../../client/index.ts";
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
  /** The service's reason, once it has answered 401. */
  refusal: Signal<HaversackError | undefined>;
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

async function refusalIn(response: Response): Promise<HaversackError> {
  const { code = "unauthorized", detail = "The token was refused." } = await response.json().catch(() => ({}));
  return new HaversackError(code, detail);
}

export function openAccount(bearer: string | undefined): Account {
  const { sub, tenant, scope, session } = claimsOf(bearer);
  const refusal: Account["refusal"] = signal(undefined);
  const reachable = signal(true);

  async function watchedFetch(url: string, init: RequestInit): Promise<Response> {
    try {
      const response = await fetch(url, init);
      reachable.set(true);
      if (response.status === 401) refusal.set(await refusalIn(response.clone()));
      return response;
    } catch (error) {
      if (!init.signal?.aborted) reachable.set(false);
      throw error;
    }
  }

  return {
    // Relative to the page, so it holds wherever the app is mounted.
    user: createClient({ url: new URL(".", location.href).href, token: bearer, fetch: watchedFetch }),
    name: [sub, tenant].filter(Boolean).join(" · ") || undefined,
    canWrite: scope === undefined || String(scope).split(/[ ,]/).includes("write"),
    boundTo: typeof session === "string" ? session : undefined,
    refusal,
    reachable,
  };
}

export const AccountContext = createContext(undefined as unknown as Account);

export const useAccount = (): Account => useContext(AccountContext);
