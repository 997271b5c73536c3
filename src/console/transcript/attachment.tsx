import type { VNode } from "preact";
import { parseReference, type Reference } from "../../contract/attachments.ts";
import { messageOf } from "../../contract/errors.ts";
import { Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { save } from "../parts/save.ts";
import { useQuery } from "../state/query.ts";
import { dataUrlOf, MAX_PICTURE_BYTES, MissingPicture } from "../text/picture.tsx";

/** Gives a URL that needs no token for an attachment's reference. */
export type AttachmentUrls = (reference: string) => Promise<string>;

interface Props {
  reference: string;
  urlOf: AttachmentUrls;
}

/** The page may load no image by its address, so the bytes are fetched. */
function AttachedPicture({ reference, urlOf, name, contentType }: Props & Reference): VNode {
  async function load(): Promise<string> {
    const response = await fetch(await urlOf(reference));
    if (!response.ok) throw new Error((await response.json()).detail);
    return dataUrlOf(new Blob([await response.blob()], { type: contentType }));
  }
  const { data, error } = useQuery(load, [reference]);
  if (data) return <img src={data} alt={name} title={name} />;
  return <MissingPicture name={name} reason={error ? messageOf(error) : "is loading…"} />;
}

/** A picture is shown, and every attachment can be downloaded. */
export function Attached({ reference, urlOf }: Props): VNode | null {
  const facts = parseReference(reference);
  if (!facts) return null;
  const { name, size, contentType } = facts;
  const isPicture = contentType.startsWith("image/") && size <= MAX_PICTURE_BYTES;
  const download = (): Promise<void> =>
    announce("Starting the download…", async () => void save(await urlOf(reference), name));
  return (
    <div class="markdown">
      {isPicture && <AttachedPicture {...facts} reference={reference} urlOf={urlOf} />}
      <p>
        <button type="button" class="missing-picture" onClick={download}>
          <Icon name="download" />
          {name} · {sizeOf(size)}
        </button>
      </p>
    </div>
  );
}
