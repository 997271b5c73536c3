import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";

/** The MinIO server to test against. Without it, the tests that need MinIO are not defined. */
export const MINIO_BIN = process.env.MINIO_BIN;

const START_MS = 60_000;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a MinIO of its own on loopback, with one empty bucket. `options` are for `s3Bucket`. */
export async function startMinio() {
  if (!MINIO_BIN) throw new Error("Set MINIO_BIN to the path of a MinIO server.");
  const folder = await mkdtemp(join(tmpdir(), "haversack-minio-"));
  const address = `127.0.0.1:${await freePort()}`;
  const credentials = { accessKeyId: "haversack", secretAccessKey: crypto.randomUUID() };
  const options = { bucket: "haversack", endpoint: `http://${address}`, region: "us-east-1", credentials };
  const args = ["server", join(folder, "data"), "--address", address, "--certs-dir", join(folder, "certs"), "--quiet"];
  const server = spawn(MINIO_BIN, args, {
    stdio: "ignore",
    env: {
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      HOME: folder,
    },
  });
  await once(server, "spawn");
  const exited = once(server, "exit");
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);

  async function stop() {
    process.off("exit", kill);
    kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  }

  const client = new S3Client({ ...options, forcePathStyle: true, maxAttempts: 1 });
  const deadline = Date.now() + START_MS;
  for (;;) {
    try {
      await client.send(new CreateBucketCommand({ Bucket: options.bucket }));
      client.destroy();
      return { options, stop };
    } catch (cause) {
      if (server.exitCode === null && Date.now() < deadline) await setTimeout(50);
      else throw await stop().then(() => new Error(`${MINIO_BIN} did not start.`, { cause }));
    }
  }
}
