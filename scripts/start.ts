import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { SETTING_NAMES } from "../functions/settings.ts";
import { checkSecret } from "../src/auth/secret.ts";
import { signToken } from "../src/auth/tokens.ts";
import { messageOf } from "../src/contract/errors.ts";
import { bundleWorker, runWorker } from "./local-worker.ts";

const USAGE = "Usage: npm start -- [--port 8787] [--host 127.0.0.1] [--data .wrangler/local]";
const TOKEN_SECONDS = 7 * 24 * 3600;

/** Made once and kept, so that tokens and links outlive a restart. */
async function localSecret(folder: string): Promise<string> {
  const file = join(folder, "secret");
  await mkdir(folder, { recursive: true });
  if (!existsSync(file)) await writeFile(file, randomBytes(32).toString("hex"), { mode: 0o600 });
  return (await readFile(file, "utf8")).trim();
}

function welcome(url: string, token: string, storage: string): string {
  const curl = `curl -sS -H "Authorization: Bearer $TOKEN"`;
  const session = `${url}/v1/sessions/demo`;
  return `
Haversack is running at ${url}, on ${storage}.
Console: ${url}/console#token=${token}

# A token for user "me" of tenant "local", good for a week
TOKEN=${token}

# Append to a history, and read it
${curl} -d '{"role":"user","content":"Hello"}' ${session}/history
${curl} ${session}/history

# Write a file, and fetch it by a signed link
${curl} -X PUT -d 'Hello from a file' ${session}/files/hello.txt
curl -sS "$(${curl} -d '{"path":"hello.txt"}' ${session}/links | cut -d '"' -f 4)"
`;
}

async function start(): Promise<void> {
  const { values } = parseArgs({
    options: {
      port: { type: "string", default: "8787" },
      host: { type: "string", default: "127.0.0.1" },
      data: { type: "string", default: ".wrangler/local" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535)
    throw new Error(`--port takes a port number. ${USAGE}`);

  const secret = checkSecret(process.env.HAVERSACK_SECRET || (await localSecret(values.data)));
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

  const token = await signToken({ secret, tenant: "local", user: "me", expiresIn: TOKEN_SECONDS });
  const storage = S3_BUCKET ? `the S3 bucket ${S3_BUCKET}` : `a local R2 bucket in ${values.data}`;
  console.log(welcome((await worker.ready).origin, token, storage));
}

await start().catch((error: unknown) => {
  console.error(`Haversack did not start. ${messageOf(error)}`);
  process.exit(1);
});
