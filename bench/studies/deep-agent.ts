import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Tally } from "../../src/bucket/wrappers/counted.ts";
import { fromJsonl } from "../inputs.ts";
import { markdown, size } from "../markdown.ts";

const COUNTER = new URL("../../test/frameworks/conformance/print-turn-cost.ts", import.meta.url);

type Cost = Tally & Record<"ring" | "checkpoints" | "writes", number> & Record<"durability" | "turn", string>;

/** The bucket calls of a real deep agent's whole turn. */
export async function study(): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, [fileURLToPath(COUNTER)]);
  const costs = (fromJsonl(stdout) as Cost[]).filter(({ turn }) => turn !== "first");
  return markdown(
    ["Ring", "Durability", "Start", "LangGraph's saves", "Requests", "PUTs", "Round trips", "Uploaded"],
    costs.map(({ ring, durability, turn, checkpoints, writes, requests, byKind, roundTrips, bytesUp }) =>
      [ring, durability, turn, checkpoints + writes, requests, byKind.put, roundTrips, size(bytesUp)].map(String),
    ),
  );
}
