import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { type Entry, type Options, open, type ZipFile } from "yauzl";
import { HaversackError, messageOf } from "../../../contract/errors.ts";
import { RECORD } from "../../../layout/keys.ts";

/** A file or directory in a zip. Its bytes end with an error unless they match their checksum. */
export interface Zipped {
  size: number;
  isExecutable: boolean;
  pieces(): AsyncGenerator<Uint8Array>;
}

/** A session's zip, by the names below the folder that holds its `session.json`. */
export interface SessionZip {
  entries: ReadonlyMap<string, Zipped>;
  close(): void;
}

/** What macOS adds to a folder that it zips. */
const LITTER = /^__MACOSX\/|(^|\/)\.DS_Store$/;

export const notAnExport = (file: string, fault: string): HaversackError =>
  new HaversackError("invalid_request", `${file} is not a whole zip of a session, as export makes: ${fault}`);

function zipped(file: string, zip: ZipFile, entry: Entry): Zipped {
  return {
    size: entry.uncompressedSize,
    isExecutable: ((entry.externalFileAttributes >>> 16) & 0o100) !== 0,
    async *pieces() {
      let sum = 0;
      try {
        const stream = await promisify(zip.openReadStream.bind(zip) as (entry: Entry, done: Done) => void)(entry);
        for await (const piece of stream) {
          sum = crc32(piece, sum);
          yield piece;
        }
      } catch (error) {
        throw notAnExport(file, `${entry.fileName}: ${messageOf(error)}`);
      }
      if (sum !== entry.crc32) throw notAnExport(file, `${entry.fileName} does not match its checksum.`);
    },
  };
}

type Done = (error: Error | null, stream: AsyncIterable<Uint8Array>) => void;

export async function openSessionZip(file: string): Promise<SessionZip> {
  const all = new Map<string, Zipped>();
  const zip = await promisify<string, Options, ZipFile>(open)(file, { autoClose: false, lazyEntries: true }).catch(
    (error: Error) => Promise.reject("syscall" in error ? error : notAnExport(file, error.message)),
  );
  try {
    await new Promise((resolve, reject) => {
      zip.on("end", resolve).on("error", (error) => reject(notAnExport(file, messageOf(error))));
      zip.on("entry", (entry: Entry) => {
        all.set(entry.fileName, zipped(file, zip, entry));
        zip.readEntry();
      });
      zip.readEntry();
    });
    // One that was unpacked and zipped again may lie in a folder.
    const found = all.has(RECORD) ? RECORD : [...all.keys()].find((name) => name.replace(/^[^/]+\//, "") === RECORD);
    if (!found) throw notAnExport(file, `it has no ${RECORD}.`);
    const root = found.slice(0, -RECORD.length);
    const inside = [...all].filter(([name]) => name.startsWith(root) && !(root && LITTER.test(name)));
    return {
      entries: new Map(inside.map(([name, entry]) => [name.slice(root.length), entry])),
      close: () => zip.close(),
    };
  } catch (error) {
    zip.close();
    throw error;
  }
}
