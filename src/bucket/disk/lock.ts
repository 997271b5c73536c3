import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HaversackError } from "../../contract/errors.ts";
import { errnoOf, fileNameOf } from "./file.ts";
import { realFolder } from "./folder.ts";

// The lock is a listening socket. Unlike a process id it ends with its process, and means the same in every container.

type Unlock = () => void;

const SOCKET_NAME = /^(\d+)-[0-9a-f]{8}\.lock$/;

const inUse = (folder: string, holder: string): HaversackError =>
  new HaversackError(
    "misconfigured",
    `The folder ${folder} is in use by ${holder}. Stop that one or choose another folder; replicas need an S3 or R2 bucket.`,
  );

async function listen(path: string): Promise<Server> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path, exclusive: true }), "listening");
  return server;
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return errnoOf(error) !== "ECONNREFUSED" && errnoOf(error) !== "ENOENT";
  } finally {
    socket.destroy();
  }
}

async function lockByPipe(folder: string): Promise<Unlock> {
  const server = await listen(`\\\\.\\pipe\\haversack-${fileNameOf(folder)}`).catch((error) => {
    throw errnoOf(error) === "EADDRINUSE" ? inUse(folder, "another process") : error;
  });
  return () => server.close();
}

/** Each process first shows its own socket and then looks for others, so of two that start together, one at least sees the other. */
async function lockBySocket(folder: string): Promise<Unlock> {
  const locks = join(folder, "locks");
  mkdirSync(locks, { recursive: true, mode: 0o700 });
  const own = `${process.pid}-${randomBytes(4).toString("hex")}.lock`;
  // A socket's path may have only about a hundred bytes.
  const shortcut = join(tmpdir(), own);
  symlinkSync(realFolder(locks), shortcut);
  try {
    const server = await listen(join(shortcut, own));
    const unlock = (): void => {
      process.off("exit", unlock);
      server.close();
      rmSync(join(locks, own), { force: true });
    };
    process.once("exit", unlock);
    for (const entry of readdirSync(locks, { withFileTypes: true })) {
      const holder = SOCKET_NAME.exec(entry.name)?.[1];
      if (!holder || entry.name === own || !entry.isSocket()) continue;
      if (await isListening(join(shortcut, entry.name))) {
        unlock();
        throw inUse(folder, `process ${holder}`);
      }
      rmSync(join(locks, entry.name), { force: true });
    }
    return unlock;
  } finally {
    unlinkSync(shortcut);
  }
}

/** Takes a folder for this process, or says who has it. */
export const lockFolder: (folder: string) => Promise<Unlock> = process.platform === "win32" ? lockByPipe : lockBySocket;
