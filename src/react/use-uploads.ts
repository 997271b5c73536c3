import type { FileUIPart } from "ai";
import { useEffect, useRef, useState } from "react";
import { type Connection, userAt, useServer } from "./connection.ts";
import { fetchWithProgress } from "./upload-progress.ts";

/** A file on its way into a thread's attachments. */
export interface Upload {
  key: number;
  file: File;
  /** From 0 to 1. */
  progress: number;
  /** For `sendMessage({ files })`, once the file is stored. */
  part?: FileUIPart;
  error?: Error;
}

/** The files that the user has picked for the next message. */
export interface ThreadUploads {
  uploads: Upload[];
  /** Whether every file is stored. One that has failed must be removed first, so that none is left out unseen. */
  isReady: boolean;
  /** Starts uploading at once, so that the user can go on typing. */
  add(files: Iterable<File>): void;
  /** Takes a file off the list, and ends its upload. The sweep removes what no message names. */
  remove(key: number): void;
  /** Takes the stored files off the list, and gives their parts for `sendMessage({ files })`. */
  take(): FileUIPart[];
}

/**
 * Uploads files of any size straight into a thread's attachments, with progress by the byte.
 *
 * @example
 * const { uploads, add, take } = useUploads({ id });
 * const send = (text: string) => sendMessage({ text, files: take() });
 */
export function useUploads(options: Connection & { id: string }): ThreadUploads {
  const { id } = options;
  const server = useServer(options);
  const [uploads, setUploads] = useState<Upload[]>([]);
  const { current: underWay } = useRef(new Map<number, AbortController>());
  const lastKey = useRef(0);

  // An attachment belongs to one thread, so another starts empty.
  useEffect(
    () => () => {
      for (const upload of underWay.values()) upload.abort();
      setUploads([]);
    },
    [server, id],
  );

  async function start(file: File): Promise<void> {
    const key = ++lastKey.current;
    const { signal } = underWay.set(key, new AbortController()).get(key) as AbortController;
    const note = (news: Partial<Upload>): void =>
      setUploads((all) => all.map((upload) => (upload.key === key ? { ...upload, ...news } : upload)));
    setUploads((all) => [...all, { key, file, progress: 0 }]);
    try {
      const fetch = fetchWithProgress(signal, (bytes) => note({ progress: Math.min(bytes / (file.size || 1), 1) }));
      const { attachments } = userAt(server, fetch).session(id);
      const { reference, name } = await attachments.add(file, { signal });
      // The server takes a link for its reference, and the page can show it meanwhile.
      const [link] = await attachments.links([reference]);
      const mediaType = file.type || "application/octet-stream";
      note({ progress: 1, part: { type: "file", mediaType, filename: name, url: link?.url ?? reference } });
    } catch (error) {
      note({ error: error as Error });
    } finally {
      underWay.delete(key);
    }
  }

  return {
    uploads,
    isReady: uploads.every(({ part }) => part),
    add(files) {
      for (const file of files) void start(file);
    },
    remove(key) {
      underWay.get(key)?.abort();
      setUploads((all) => all.filter((upload) => upload.key !== key));
    },
    take() {
      const taken = uploads.filter(({ part }) => part);
      setUploads((all) => all.filter((upload) => !taken.some(({ key }) => key === upload.key)));
      return taken.flatMap(({ part }) => part ?? []);
    },
  };
}
