import purify from "dompurify";
import { Marked } from "marked";

const MAX_CHARACTERS = 100_000;

/** Each `*` or `_` may scan the rest of its paragraph, which is quadratic. This many characters may be scanned. */
const MAX_SCAN = 20_000_000;
let scanned = 0;

// A tokenizer returns false to act as usual, and undefined to leave the source as text.
const marked = new Marked({
  tokenizer: {
    // HTML stays visible, since tags such as <answer> are part of what a model said.
    html: () => undefined,
    tag: (source) => (/^<(br|img)[\s/>]/i.test(source) ? false : undefined),
    emStrong(source) {
      if (/^[*_]/.test(source)) scanned += source.length;
      return scanned > MAX_SCAN ? undefined : false;
    },
  },
});

const TAGS =
  "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img input li ol p pre strong table tbody td th thead tr ul";

/**
 * Markdown as harmless nodes, in a document that loads nothing. Null if it is too long or too deeply nested.
 * `breaks` keeps single line ends, as in a chat.
 */
export function sanitised(markdown: string, { breaks }: { breaks: boolean }): DocumentFragment | null {
  if (markdown.length > MAX_CHARACTERS) return null;
  scanned = 0;
  try {
    return purify.sanitize(marked.parse(markdown, { async: false, breaks }), {
      ALLOWED_TAGS: TAGS.split(" "),
      ALLOWED_ATTR: ["align", "alt", "checked", "href", "src", "start", "title"],
      ALLOW_ARIA_ATTR: false,
      ALLOW_DATA_ATTR: false,
      RETURN_DOM_FRAGMENT: true,
    });
  } catch {
    return null;
  }
}
