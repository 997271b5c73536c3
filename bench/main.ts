import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { positive } from "../src/cli/values.ts";

const DEFAULT_PARTS = ["history", "files", "worker-cpu", "bundles", "cost"];
const CHAT_PARTS = ["chat-turn", "short-logs", "long-thread", "screenshots"];
const OTHER_PARTS = [
  ...CHAT_PARTS,
  "scale",
  "sidebar",
  "r2",
  "r2-writers",
  "wide",
  "features",
  "adapters",
  "checkpoints",
  "deep-agent",
  "agent-task",
  "sandbox",
  "large",
  "sweep",
  "soak",
];
const LOCAL_MINIO = fileURLToPath(new URL("../.tools/minio/bin/minio", import.meta.url));

const program = new Command("npm run bench --")
  .description(
    "Times Haversack beside its peers, on one MinIO behind a proxy. Prints Markdown; progress goes to stderr.",
  )
  .argument(
    "[parts...]",
    `of ${[...DEFAULT_PARTS, ...OTHER_PARTS].join(", ")}; chat for ${CHAT_PARTS.join(", ")}; or all`,
    DEFAULT_PARTS,
  )
  .option("--rows <pattern>", "only the rows of a table that match", (pattern) => new RegExp(pattern, "i"))
  .option("--only <pattern>", "only the contenders that match", (pattern) => new RegExp(pattern, "i"))
  .option("--data <folder>", "take the entries from this folder's JSONL files")
  .option("--runs <count>", "runs for each median", positive, 3)
  .parse();

const asked: string[] = program.processedArgs[0];
const GROUPS: Record<string, string[]> = { all: [...DEFAULT_PARTS, ...OTHER_PARTS], chat: CHAT_PARTS };
const parts = [...new Set(asked.flatMap((name) => GROUPS[name] ?? name))];
const unknown = parts.find((part) => !DEFAULT_PARTS.includes(part) && !OTHER_PARTS.includes(part));
if (unknown) program.error(`There is no part "${unknown}"; --help lists them.`);

process.env.MINIO_BIN ||= LOCAL_MINIO;
if (!existsSync(process.env.MINIO_BIN)) {
  program.error(`There is no MinIO server at ${process.env.MINIO_BIN}. Set MINIO_BIN to the path of one, or install it:
  micromamba create --prefix ./.tools/minio --override-channels --channel conda-forge minio-server`);
}
Object.assign(process.env, {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  DO_NOT_TRACK: "1",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_METRICS: "false",
});
// Exiting, unlike being killed, ends the servers.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

// Loaded only now, since it reads those variables.
const { report } = await import("./report.ts");
await report(parts, program.opts());
process.exit();
