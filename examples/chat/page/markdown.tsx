// Tokens become React elements and never HTML, so nothing that a model writes can run. React keeps the elements that
// are there while more text arrives, so a link can be clicked in mid-answer.
import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";

type FileUrl = (path: string) => string;

const TAGS: Record<string, string> = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
  list_item: "li",
};

const withoutEntities = (text: string): string =>
  text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);

/** A web address, or else a file of this chat. Any other scheme leads nowhere. */
function targetOf(href: string, fileUrl: FileUrl): string | undefined {
  if (/^(https?|mailto):/i.test(href)) return href;
  if (/^([\w+.-]+:|\/\/|#|$)/.test(href)) return undefined;
  const path = href.replace(/^\/workspace\//, "");
  try {
    return fileUrl(decodeURIComponent(path));
  } catch {
    return fileUrl(path);
  }
}

function render(tokens: Token[], fileUrl: FileUrl): ReactNode {
  const inside = (token: { tokens?: Token[] }): ReactNode => render(token.tokens ?? [], fileUrl);
  const row = (tag: string, cells: Tokens.TableCell[]): ReactNode =>
    createElement("tr", null, ...cells.map((cell) => createElement(tag, null, inside(cell))));

  function one(token: MarkedToken): ReactNode {
    switch (token.type) {
      case "text":
        return token.tokens ? inside(token) : withoutEntities(token.text);
      case "escape":
        return token.text;
      case "heading":
        return createElement(`h${Math.min(token.depth + 2, 6)}`, null, inside(token));
      case "code":
        return <pre>{token.text}</pre>;
      case "codespan":
        return <code>{token.text}</code>;
      case "br":
      case "hr":
        return createElement(token.type);
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "list":
        return token.ordered ? (
          <ol start={Number(token.start)}>{render(token.items, fileUrl)}</ol>
        ) : (
          <ul>{render(token.items, fileUrl)}</ul>
        );
      case "table":
        return (
          <table>
            {createElement("tbody", null, row("th", token.header), ...token.rows.map((cells) => row("td", cells)))}
          </table>
        );
      // A picture is a link too: one that loaded by itself could carry the chat's text to another site.
      case "image":
      case "link":
        return (
          <a href={targetOf(token.href, fileUrl)} target="_blank" rel="noreferrer">
            {token.type === "link" ? inside(token) : token.text || token.href}
          </a>
        );
      case "space":
      case "def":
        return null;
      default:
        return token.type in TAGS
          ? createElement(TAGS[token.type] as string, null, inside(token as Tokens.Generic))
          : token.raw;
    }
  }
  return createElement(Fragment, null, ...(tokens as MarkedToken[]).map(one));
}

/** A model's text. A relative link leads to a file of the chat. */
export const Markdown = memo(({ text, fileUrl }: { text: string; fileUrl: FileUrl }): ReactNode => {
  try {
    return <div className="markdown">{render(lexer(text, { gfm: true, breaks: true }), fileUrl)}</div>;
  } catch {
    // Thousands of nested quotes overflow the stack.
    return <pre>{text}</pre>;
  }
});
