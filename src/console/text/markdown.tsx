import purify from "dompurify";
import { Marked, Tokenizer } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { hrefWith } from "../state/address.ts";
import { MissingPicture, Picture } from "./picture.tsx";
import { Plain } from "./plain.tsx";
import { pathIn } from "./reference.ts";

const MAX_CHARACTERS = 100_000;

/** Each `*` or `_` may scan the rest of its paragraph, which is quadratic. This many characters may be scanned. */
const MAX_SCAN = 20_000_000;
let scanned = 0;

/** The middle of a product such as 2*3*4, and a name such as __init__. Neither is meant as emphasis. */
const PRODUCT = /^[\w)]\*+[\w(]/;
const NAME = /^__\w{1,80}__/;

const cellsIn = (row: string): number => row.replace(/\\.|^\s*\||\|\s*$/g, "").split("|").length;

// A tokenizer returns false to act as usual, and undefined to leave the source as text.
const marked = new Marked({
  tokenizer: {
    // HTML stays visible, since tags such as <answer> are part of what a model said.
    html: () => undefined,
    tag: (source) => (/^<(br|img)[\s/>]/i.test(source) ? false : undefined),
    emStrong(source, _, before = "") {
      if (/^[*_]/.test(source)) scanned += source.length;
      return scanned > MAX_SCAN || PRODUCT.test(before + source.slice(0, 4)) || NAME.test(source) ? undefined : false;
    },
    inlineText(source) {
      const [name] = NAME.exec(source) ?? [];
      return name ? { type: "text", raw: name, text: name } : false;
    },
    // One tilde is a range, as in 5~10.
    del: (source) => (source.startsWith("~~") ? false : undefined),
    table(source) {
      const table = Tokenizer.prototype.table.call(this, source);
      // A table would drop the cells that a row has beyond its header.
      return table?.raw.split("\n").every((row) => cellsIn(row) <= table.header.length) ? table : undefined;
    },
  },
  renderer: {
    // A list would count on from its first number, whatever the others are.
    listitem({ raw, tokens }) {
      const number = /^\s*(\d+)/.exec(raw)?.[1];
      return number === undefined ? false : `<li value="${number}">${this.parser.parse(tokens)}</li>`;
    },
  },
});

const TAGS =
  "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img input li ol p pre strong table tbody td th thead tr ul";

/**
 * Markdown as harmless nodes, in a document that loads nothing. Null if it is too long or too deeply nested.
 * `breaks` keeps single line ends, as in a chat.
 */
function sanitised(markdown: string, { breaks }: { breaks: boolean }): DocumentFragment | null {
  if (markdown.length > MAX_CHARACTERS) return null;
  scanned = 0;
  try {
    return purify.sanitize(marked.parse(markdown, { async: false, breaks }), {
      ALLOWED_TAGS: TAGS.split(" "),
      ALLOWED_ATTR: ["align", "alt", "checked", "href", "src", "start", "title", "value"],
      ALLOW_ARIA_ATTR: false,
      ALLOW_DATA_ATTR: false,
      RETURN_DOM_FRAGMENT: true,
    });
  } catch {
    return null;
  }
}

/** Where some Markdown is stored, which is where its paths lead. */
export interface Home {
  workspace: Workspace;
  /** As in `Address`. */
  area?: string;
  /** The file's path; "" for a message. */
  path: string;
}

/** Only the workspace's own files and embedded bytes are shown. Any other address is named, and never fetched. */
export function imageOf({ src = "", alt = "" }: Record<string, string>, home: Home): VNode {
  if (src.startsWith("data:image/")) return <img src={src} alt={alt} />;
  const path = pathIn(src, home.path);
  if (path) return <Picture key={path} workspace={home.workspace} path={path} alt={alt} />;
  return <MissingPicture name={src || alt} reason="is outside this session, so it is not loaded" />;
}

function linkOf({ href = "" }: Record<string, string>, children: ComponentChild[], home: Home): ComponentChild {
  const file = pathIn(href, home.path);
  if (file) return <a href={hrefWith({ area: home.area, file })}>{children}</a>;
  if (!/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Nodes are copied and never join the page, so no address in them is used before it has been looked at. */
function copyOf(node: Node, home: Home): ComponentChild {
  if (!(node instanceof Element)) return node.textContent;
  const attributes = Object.fromEntries(Array.from(node.attributes, ({ name, value }) => [name, value]));
  const children = Array.from(node.childNodes, (child) => copyOf(child, home));
  if (node.localName === "img") return imageOf(attributes, home);
  if (node.localName === "a") return linkOf(attributes, children, home);
  if (node.localName === "input") return "checked" in attributes ? "☑" : "☐";
  return h(node.localName, attributes, children);
}

export function Markdown({ text, home }: { text: string; home: Home }): VNode {
  return useMemo(() => {
    const nodes = sanitised(text, { breaks: home.path === "" })?.childNodes;
    if (!nodes) return <Plain text={text} />;
    return <div class="markdown">{Array.from(nodes, (node) => copyOf(node, home))}</div>;
  }, [text, home.workspace, home.path]);
}
