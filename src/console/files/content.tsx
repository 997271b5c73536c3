import Papa from "papaparse";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { FileInfo, Workspace } from "../../client/index.ts";
import { countOf, sizeOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address } from "../state/address.ts";
import { useQuery } from "../state/query.ts";
import { indented, isJson } from "../text/json.ts";
import { Markdown } from "../text/markdown.tsx";
import { StoredImage } from "../text/picture.tsx";

const MAX_CELLS = 20_000;

const NUMBER = /^[-+]?[$€£]?\d[\d.,]*%?$/;

function tableOf(text: string): VNode {
  const { data, errors } = Papa.parse<string[]>(text, { skipEmptyLines: "greedy" });
  let cells = 0;
  const [head = [], ...rows] = data.filter((row) => {
    cells += row.length;
    return cells <= MAX_CELLS;
  });
  const numeric = head.map((_, column) => rows.every((row) => !row[column] || NUMBER.test(row[column])));
  const rowOf = (row: string[], Cell: "th" | "td"): VNode => (
    <tr>
      {row.map((cell, column) => (
        <Cell key={column} class={numeric[column] ? "number" : undefined}>
          {cell}
        </Cell>
      ))}
    </tr>
  );
  return (
    <>
      {errors.some(({ type }) => type === "Quotes") && (
        <p class="cut">A quotation mark is out of place, so cells may run together. See the source.</p>
      )}
      <table class="grid">
        <thead>{rowOf(head, "th")}</thead>
        <tbody>{rows.map((row) => rowOf(row, "td"))}</tbody>
      </table>
      {cells > MAX_CELLS && <p class="cut">These are the first {countOf(rows.length)} rows.</p>}
    </>
  );
}

/** Separated values, with the separator guessed. Cells are shown as they are written. */
function Table({ text }: { text: string }): VNode {
  return useMemo(() => tableOf(text), [text]);
}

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

function StoredText({ workspace, file, asSource }: ContentProps): VNode {
  const range = { offset: 0, length: MAX_BYTES };
  const read = async (): Promise<string | undefined> => (await workspace.read(file.path, { range }))?.text();
  const { data: text, error, retry } = useQuery(read, [file.version]);
  if (error) return <Failure error={error} retry={retry} />;
  if (text === undefined) return <Loading />;
  if (text.includes("\0")) return <Empty icon="file" title="No preview" hint="This is not UTF-8 text. Download it." />;
  const isCut = file.size > MAX_BYTES;
  const kind = asSource ? undefined : kindOf(file);
  return (
    <>
      {isCut && <p class="cut">This is the first {sizeOf(MAX_BYTES)}. Download the file for the rest.</p>}
      {kind === "table" && <Table text={text} />}
      {kind === "markdown" && <Markdown text={text} home={{ workspace, area: address.get().area, path: file.path }} />}
      {kind !== "table" && kind !== "markdown" && (
        <Lines text={kind === "json" && isJson(text) ? indented(text) : text} />
      )}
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
