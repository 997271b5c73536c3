import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileContent, FileInfo, ReadOptions, Workspace } from "../../client/index.ts";
import { messageOf } from "../../contract/errors.ts";
import { excerpt } from "../../wire/text.ts";
import { Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { POLL_MS, useQuery } from "../state/query.ts";

const MAX_PICTURE_BYTES = 25_000_000;

/** A file, one of its earlier versions or an attachment. It is read again when its `version` changes. */
export interface Readable extends Pick<FileInfo, "path" | "size" | "contentType" | "version"> {
  read(options?: Pick<ReadOptions, "range">): Promise<FileContent | null>;
}

export const readableFile = (workspace: Workspace, file: FileInfo): Readable => ({
  ...file,
  read: (options) => workspace.read(file.path, options),
});

/** A data URL has no origin, so an SVG can do nothing here even if it is opened in a tab of its own. */
async function dataUrlOf({ path, contentType, read }: Readable): Promise<string | null> {
  const bytes = await (await read())?.bytes();
  if (!bytes) return null;
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([bytes], { type: /\.svg$/i.test(path) ? "image/svg+xml" : contentType }));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return String(reader.result);
}

export function MissingPicture({ name, reason }: { name: string; reason: string }): VNode {
  return (
    <span class="missing-picture">
      <Icon name="image" />
      <span>
        <code>{excerpt(name, 0, 200)}</code> {reason}
      </span>
    </span>
  );
}

export function StoredImage({ file, alt }: { file: Readable; alt: string }): VNode {
  const fits = file.size <= MAX_PICTURE_BYTES;
  const { data, error } = useQuery(async () => (fits ? dataUrlOf(file) : undefined), [file.version]);
  const [broken, setBroken] = useState<string>();
  const missing = (reason: string): VNode => <MissingPicture name={file.path} reason={reason} />;
  if (!fits) return missing(`is too large to show (${sizeOf(file.size)})`);
  if (data === null) return missing("is no longer there");
  if (!data) return missing(error ? messageOf(error) : "is loading…");
  if (data === broken) return missing("is not an image that this browser can show");
  return <img src={data} alt={alt} title={file.path} onError={() => setBroken(data)} />;
}

/** A file of the workspace as an image. While it is on the screen, it follows what is written to that path. */
export function Picture({ workspace, path, alt }: { workspace: Workspace; path: string; alt: string }): VNode {
  const frame = useRef<HTMLSpanElement>(null);
  const [sight, setSight] = useState({ now: false, ever: false });
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => {
      const now = changes.at(-1)?.isIntersecting ?? false;
      setSight(({ ever }) => ({ now, ever: ever || now }));
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const stat = async (): Promise<FileInfo | null | undefined> => (sight.ever ? workspace.stat(path) : undefined);
  const { data: file, error } = useQuery(stat, [sight.ever], sight.now ? POLL_MS.files : undefined);
  const reason = error ? messageOf(error) : file === null ? "is not in this session" : "is loading…";
  return (
    <span ref={frame}>
      {file ? (
        <StoredImage file={readableFile(workspace, file)} alt={alt} />
      ) : (
        <MissingPicture name={path} reason={reason} />
      )}
      {file && error !== undefined && <MissingPicture name={path} reason={`may be out of date. ${reason}`} />}
    </span>
  );
}
