import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Choice } from "../parts/choice.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { useQuery } from "../state/query.ts";
import { indented, isJson } from "../text/json.ts";
import { type Home, Markdown } from "../text/markdown.tsx";
import { type Readable, StoredImage } from "../text/picture.tsx";
import { Lines } from "./lines.tsx";
import { Table } from "./table.tsx";

const MAX_BYTES = 250_000;

/** By extension first, since uploads often state a type that is wrong or says nothing. */
const KINDS = [
  ["image", /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i, /^image\//],
  ["markdown", /\.(md|markdown)$/i, /^text\/markdown/],
  ["table", /\.[ct]sv$/i, /^text\/csv/],
  ["json", /\.json$/i, /^application\/json/],
] as const;

export function kindOf({ path, contentType }: Readable): (typeof KINDS)[number][0] | undefined {
  return (KINDS.find(([, name]) => name.test(path)) ?? KINDS.find(([, , type]) => type.test(contentType)))?.[0];
}

/** Whether the file is text that is shown as something else. */
export function hasSource(file: Readable): boolean {
  return kindOf(file) === "image" ? /\.svg$/i.test(file.path) : kindOf(file) !== undefined;
}

const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["windows-1252", "Western European (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["macintosh", "Mac Roman"],
  ["utf-16le", "UTF-16"],
  ["utf-16be", "UTF-16, big-endian"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Simplified Chinese (GB 18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
] as const;

/** The first bytes of a file, and whether it has more. */
interface Start {
  bytes: Uint8Array;
  isCut: boolean;
}

/** Undefined unless the bytes are text in that encoding. */
function textIn({ bytes, isCut }: Start, encoding: string): string | undefined {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: isCut });
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

interface ContentProps {
  file: Readable;
  /** Where a Markdown file's paths lead. */
  home: Home;
  asSource: boolean;
}

function Text({ file, home, asSource, text, isCut }: ContentProps & { text: string; isCut: boolean }): VNode {
  const kind = asSource ? undefined : kindOf(file);
  // A value that is cut must not pass for a whole one.
  const end = isCut ? Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1 : text.length;
  const whole = end ? text.slice(0, end) : text;
  const source = <Lines text={kind === "json" && isJson(whole) ? indented(whole) : whole} isCut={isCut && !end} />;
  if (isCut && !end) return source;
  if (kind === "table") return <Table {...{ text, isCut, source }} path={file.path} />;
  return kind === "markdown" ? <Markdown text={whole} home={home} /> : source;
}

function StoredText(props: ContentProps): VNode {
  async function read(): Promise<Start | null> {
    const content = await props.file.read({ range: { offset: 0, length: MAX_BYTES } });
    return content && { bytes: await content.bytes(), isCut: content.size > MAX_BYTES };
  }
  const { data: start, error, retry } = useQuery(read, [props.file.version]);
  const [encoding, setEncoding] = useState("utf-8");
  const text = useMemo(() => (start ? textIn(start, encoding) : undefined), [start, encoding]);
  if (error) return <Failure error={error} retry={retry} />;
  if (start === undefined) return <Loading />;
  if (start === null) return <Empty icon="file" title="This file is no longer there" />;
  const name = ENCODINGS.find(([label]) => label === encoding)?.[1];
  return (
    <>
      {(text === undefined || encoding !== "utf-8") && (
        <div class="settings">
          <Choice label="Encoding" value={encoding} options={ENCODINGS} onChoose={setEncoding} />
        </div>
      )}
      {text === undefined ? (
        <Empty
          icon="file"
          title="No preview"
          hint={`This is not text in ${name}. Choose its encoding, or download it.`}
        />
      ) : (
        <>
          {start.isCut && <p class="cut">This is the first {sizeOf(MAX_BYTES)}. Download the file for the rest.</p>}
          <Text {...props} text={text} isCut={start.isCut} />
        </>
      )}
    </>
  );
}

export function FileContent(props: ContentProps): VNode {
  const { file, asSource } = props;
  if (file.size === 0) return <Empty icon="file" title="This file is empty" />;
  if (asSource || kindOf(file) !== "image") return <StoredText {...props} />;
  return (
    <div class="canvas">
      <StoredImage file={file} alt={file.path} />
    </div>
  );
}
