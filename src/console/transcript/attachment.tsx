import type { VNode } from "preact";
import { parseReference, type Reference } from "../../contract/attachments.ts";
import { messageOf } from "../../contract/errors.ts";
import type { FileContent } from "../../contract/files.ts";
import { Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { save } from "../parts/save.ts";
import { useQuery } from "../state/query.ts";
import { dataUrlOf, MAX_PICTURE_BYTES, MissingPicture } from "../text/picture.tsx";

/** How the page reaches the attachment that a reference names: with its token, or through its share. */
export interface AttachmentSource {
  read(reference: string): Promise<Pick<FileContent, "bytes"> | null>;
  /** A URL that needs no token. */
  urlOf(reference: string): Promise<string | undefined>;
}

interface Props {
  reference: string;
  source: AttachmentSource;
}

/** The page may load no image by its address, so the bytes are read. */
function AttachedPicture({ reference, source, name, contentType }: Props & Reference): VNode {
  async function load(): Promise<string> {
    const bytes = await (await source.read(reference))?.bytes();
    if (!bytes) throw new Error("is no longer there");
    return dataUrlOf(new Blob([bytes], { type: contentType }));
  }
  const { data, error } = useQuery(load, [reference]);
  if (data) return <img src={data} alt={name} title={name} />;
  return <MissingPicture name={name} reason={error ? messageOf(error) : "is loading…"} />;
}

/** A picture is shown, and every attachment can be downloaded. */
export function Attached({ reference, source }: Props): VNode | null {
  const facts = parseReference(reference);
  if (!facts) return null;
  const { name, size, contentType } = facts;
  const isPicture = contentType.startsWith("image/") && size <= MAX_PICTURE_BYTES;
  const download = (): Promise<void> =>
    announce("Starting the download…", async () => void save((await source.urlOf(reference)) ?? "", name));
  return (
    <div class="markdown">
      {isPicture && <AttachedPicture {...facts} reference={reference} source={source} />}
      <p>
        <button type="button" class="missing-picture" onClick={download}>
          <Icon name="download" />
          {name} · {sizeOf(size)}
        </button>
      </p>
    </div>
  );
}
