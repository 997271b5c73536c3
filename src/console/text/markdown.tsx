import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { hrefWith } from "../state/place.ts";
import { MissingPicture, Picture } from "./picture.tsx";
import { Plain } from "./plain.tsx";
import { pathIn } from "./reference.ts";
import { sanitised } from "./sanitise.ts";

/** Where some Markdown is stored, which is where its paths lead. */
export interface Home {
  workspace: Workspace;
  /** As in `Place`. */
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
    return nodes ? (
      <div class="markdown">{Array.from(nodes, (node) => copyOf(node, home))}</div>
    ) : (
      <Plain text={text} />
    );
  }, [text, home.workspace, home.path]);
}
