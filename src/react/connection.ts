import { useMemo, useRef } from "react";
import { createClient } from "../client/index.ts";
import { type ClientOptions, errorIn } from "../client/transport.ts";
import type { User } from "../contract/store.ts";

/** Where the hooks find the server, and how they sign in. */
export interface Connection {
  /** The `path` of `createChatApp`; "/api" by default. */
  api?: string;
  /** Sent as a bearer token, for your `signIn` to check. Leave it out if that goes by cookie. */
  token?: ClientOptions["token"];
}

/** A connection that stays the same from one render to the next, and always asks for the latest token. */
export interface Server {
  api: string;
  token(): Promise<string>;
}

export function useServer({ api = "/api", token }: Connection): Server {
  const latest = useRef(token);
  latest.current = token;
  return useMemo(() => {
    const token = async (): Promise<string> =>
      (typeof latest.current === "function" ? await latest.current() : latest.current) ?? "";
    return { api: api.replace(/\/$/, ""), token };
  }, [api]);
}

export const userAt = ({ api, token }: Server, fetch?: ClientOptions["fetch"]): User =>
  createClient({ url: `${api}/storage`, token, fetch });

/** A request for a stream. It is sent once, and a refusal is thrown in words that a page can show. */
export async function requestStream(server: Server, url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  const token = await server.token();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(url, { ...init, headers });
  if (response.ok) return response;
  const type = response.headers.get("Content-Type") ?? "";
  if (type.includes("problem+json")) throw errorIn(await response.json());
  // `beforeTurn` may refuse in its own words. A proxy's error page is not for showing.
  const text = type.includes("html") ? "" : await response.text();
  throw new Error(text || `The server answered with status ${response.status}.`);
}
