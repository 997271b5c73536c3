import { fork } from "node:child_process";
import { once } from "node:events";
import type { Profile } from "./profiles.ts";

export interface Traffic {
  requests: number;
  /** PUTs and LISTs, which cost over ten times what a read does. */
  costly: number;
  /** The longest chain of requests in which each began after the one before had ended. */
  depth: number;
  /** Bytes of bodies. */
  up: number;
  down: number;
  /** Requests that the profile made fail. */
  refused: number;
}

export type Order = "admit" | Profile;

export interface ShapingProxy {
  /** An endpoint for one more client, with connections of its own. */
  admit(): Promise<string>;
  /**
   * Waits for the requests under way, switches to `profile`, and returns what has passed since the last switch.
   * The depth is that at the time of the call, so it leaves out clean-up that follows an answer. The rest counts it.
   */
  shape(profile: Profile): Promise<Traffic>;
}

/** Starts the proxy in front of the store at `endpoint`. It takes one call at a time, and ends with this process. */
export function startProxy(endpoint: string): ShapingProxy {
  const child = fork(new URL("proxy-process.ts", import.meta.url), [endpoint], { execArgv: [] });
  async function ask<T>(order: Order): Promise<T> {
    child.send(order);
    return (await once(child, "message"))[0];
  }
  return { admit: () => ask("admit"), shape: ask };
}
