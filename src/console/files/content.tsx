import type { VNode } from "preact";
import type { FileInfo, Workspace } from "../../client/index.ts";
import { countOf, sizeOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { place } from "../state/place.ts";
import { useQuery } from "../state/query.ts";
import { indented, isJson } from "../text/json.ts";
import { Markdown } from "../text/markdown.tsx";
import { StoredImage } from "../text/picture.tsx";
import { Table } from "./table.tsx";

const MAX_BYTES = 250_000;
const MAX_LINES = 5_000;

/** By extension first, since uploads often state a type that is wrong or says nothing. */
const KINDS = [
  ["image", /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i, /^image\//],
  ["markdown", /\.(md|markdown)$/i, /^text\/markdown/],
  ["table", /\.[ct]sv$/i, /^text\/csv/],
  ["json", /\.json$/i, /^application\/json/],
] as const;

function kindOf({ path, contentType }: FileInfo): (typeof KINDS)[number][0] | undefined {
  return (KINDS.find(([, name]) => name.test(path)) ?? KINDS.find(([, , type]) => type.test(contentType)))?.[0];
}

/** Whether the file is text that is shown as something else. */
export function hasSource(file: FileInfo): boolean {
  return kindOf(file) === "image" ? /\.svg$/i.test(file.path) : kindOf(file) !== undefined;
}

function Lines({ text }: { text: string }): VNode {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return (
    <>
      <ol class="lines">
        {lines.slice(0, MAX_LINES).map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ol>
      {lines.length > MAX_LINES && <p class="cut">These are the first {countOf(MAX_LINES)} lines.</p>}
    </>
  );
}

interface ContentProps {
  workspace: Workspace;
  file: FileInfo;
  asSource: boolean;
}

function Text({ workspace, file, asSource, text }: ContentProps & { text: string }): VNode {
  const kind = asSource ? undefined : kindOf(file);
  if (kind === "table") return <Table text={text} />;
  if (kind === "markdown")
    return <Markdown text={text} home={{ workspace, area: place.get().area, path: file.path }} />;
  return <Lines text={kind === "json" && isJson(text) ? indented(text) : text} />;
}

function StoredText(props: ContentProps): VNode {
  const { workspace, file } = props;
  const range = { offset: 0, length: MAX_BYTES };
  const read = async (): Promise<string | undefined> => (await workspace.read(file.path, { range }))?.text();
  const { data: text, error, retry } = useQuery(read, [file.version]);
  if (error) return <Failure error={error} retry={retry} />;
  if (text === undefined) return <Loading />;
  if (text.includes("\0")) return <Empty icon="file" title="No preview" hint="This is not UTF-8 text. Download it." />;
  const isCut = file.size > MAX_BYTES;
  return (
    <>
      {isCut && <p class="cut">This is the first {sizeOf(MAX_BYTES)}. Download the file for the rest.</p>}
      <Text {...props} text={text} />
    </>
  );
}

export function FileContent(props: ContentProps): VNode {
  const { workspace, file, asSource } = props;
  if (file.size === 0) return <Empty icon="file" title="This file is empty" />;
  if (asSource || kindOf(file) !== "image") return <StoredText {...props} />;
  return (
    <div class="canvas">
      <StoredImage workspace={workspace} file={file} alt={file.path} />
    </div>
  );
}
