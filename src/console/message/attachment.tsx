import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { parseReference, type Reference } from "../../contract/attachments.ts";
import type { FileContent, ReadOptions } from "../../contract/files.ts";
import { FileContent as Content, hasSource } from "../files/content.tsx";
import { Action, Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { download } from "../parts/save.ts";
import { Sheet } from "../parts/sheet.tsx";
import { Failure, Loading } from "../parts/status.tsx";
import { hrefWith } from "../state/address.ts";
import { POLL_MS, useQuery } from "../state/query.ts";
import { type Readable, StoredImage } from "../text/picture.tsx";

/** How the page reaches the attachment that a reference names: with its token, or through its share. */
export interface AttachmentSource {
  read(reference: string, options?: Pick<ReadOptions, "range">): Promise<FileContent | null>;
  /** A URL that needs no token. */
  urlOf(reference: string): Promise<string>;
}

interface Props {
  reference: string;
  source: AttachmentSource;
}

/** As its reference describes it. */
function readable({ reference, source }: Props, { name, size, contentType }: Reference): Readable {
  return { path: name, size, contentType, version: reference, read: (options) => source.read(reference, options) };
}

/** As it is stored. Throws if it is not. */
async function lookUp(props: Props): Promise<Readable> {
  const facts = parseReference(props.reference);
  const range = facts?.size ? { offset: 0, length: 1 } : undefined;
  const content = facts && (await props.source.read(props.reference, { range }));
  if (!content) throw new Error("This attachment is no longer there.");
  await content.body.cancel();
  return { ...readable(props, facts), size: content.size, contentType: content.contentType };
}

const save = (props: Props): Promise<void> =>
  download(() => lookUp(props).then(() => props.source.urlOf(props.reference)));

/** A picture is shown, and every attachment can be opened and downloaded. */
export function Attached(props: Props): VNode | null {
  const facts = parseReference(props.reference);
  if (!facts) return null;
  const { name, size, contentType } = facts;
  return (
    <div class="markdown">
      {contentType.startsWith("image/") && <StoredImage file={readable(props, facts)} alt={name} />}
      <p class="chips">
        <a class="chip" href={hrefWith({ attachment: props.reference })}>
          <Icon name="file" />
          {name}
          {size > 0 && <small>{sizeOf(size)}</small>}
        </a>
        <Action icon="download" label={`Download ${name}`} onClick={() => save(props)} />
      </p>
    </div>
  );
}

export function AttachmentPreview({ workspace, ...props }: Props & { workspace: Workspace }): VNode {
  const { data, error, retry } = useQuery(() => lookUp(props), [], POLL_MS.sessions);
  const file = error === undefined ? data : undefined;
  const [asSource, setAsSource] = useState(false);
  const actions = file && (
    <>
      {hasSource(file) && (
        <Action icon="braces" label="Source" pressed={asSource} onClick={() => setAsSource(!asSource)} />
      )}
      <Action icon="download" label="Download" onClick={() => save(props)} />
    </>
  );
  const title = parseReference(props.reference)?.name ?? "Attachment";
  return (
    <Sheet label="Preview" title={title} facts={file && `Attachment · ${sizeOf(file.size)}`} actions={actions}>
      {file && <Content file={file} home={{ workspace, path: "" }} asSource={asSource} />}
      {!file && (error === undefined ? <Loading /> : <Failure error={error} retry={retry} />)}
    </Sheet>
  );
}
