import { parseArgs } from "node:util";
import { SETTING_NAMES } from "../functions/settings.ts";
import { checkSecret } from "../src/auth/secret.ts";
import { DEFAULT_FOLDER, localSecret, noteStarted } from "../src/cli/local.ts";
import { terminateWithParent } from "../src/cli/parent.ts";
import { welcome } from "../src/cli/welcome.ts";
import { messageOf } from "../src/contract/errors.ts";
import { bundleWorker, runWorker } from "./local-worker.ts";

const USAGE = `Usage: npm start -- [--port 8787] [--host 127.0.0.1] [--data ${DEFAULT_FOLDER.start}]`;

async function start(): Promise<void> {
  const { values } = parseArgs({
    options: {
      port: { type: "string", default: "8787" },
      host: { type: "string", default: "127.0.0.1" },
      data: { type: "string", default: DEFAULT_FOLDER.start },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535)
    throw new Error(`--port takes a port number. ${USAGE}`);

  const secret = checkSecret(process.env.HAVERSACK_SECRET || localSecret(values.data));
  const given = Object.fromEntries(SETTING_NAMES.map((name) => [name, process.env[name] ?? ""]));
  const { S3_BUCKET } = given;
  const worker = await runWorker({
    script: await bundleWorker(),
    variables: { ...given, HAVERSACK_SECRET: secret },
    folder: S3_BUCKET ? undefined : values.data,
    host: values.host,
    port: Number(values.port),
    onLog: console.log,
  });
  const health = await worker.dispatchFetch("http://localhost/health");
  if (!health.ok) throw new Error(((await health.json()) as { detail: string }).detail);

  const storage = S3_BUCKET ? `the S3 bucket ${S3_BUCKET}` : `a local R2 bucket in ${values.data}`;
  const url = (await worker.ready).origin;
  noteStarted(values.data, { url, usesKeptSecret: !process.env.HAVERSACK_SECRET });
  console.log(await welcome(url, secret, storage));
}

if (process.env.npm_lifecycle_event === "start") terminateWithParent();
await start().catch((error: unknown) => {
  console.error(`Haversack did not start. ${messageOf(error)}`);
  process.exit(1);
});
