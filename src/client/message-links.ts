import { hasCode } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import type { LinkLifetime } from "../contract/links.ts";

/** Code, which is left alone; or what leads up to a destination in Markdown or HTML, and the destination. */
const REFERENCE =
  /(?<!`)(`+|~~~)(?!`).*?(?<!`)\1(?!`)|(\]\( ?<|\]: ?<|<(?:img|a)\s[^<>]*?(?:src|href)=")([^<>"\n]+)|(\]\( ?|^ {0,3}\[[^^[\]\n][^[\]\n]*\]: ?)((?:[^\s()]|\([^\s()]*\))+)/gms;

/** A URL with a scheme or a host, or a place in the same page. */
const NOT_A_PATH = /^([a-z][\w+.-]*:|\/\/|#)/i;

/**
 * Markdown with each relative path in its links and images replaced by a freshly signed link to that file, so that a
 * stored message never holds a URL that expires.
 *
 * @example await withFreshLinks(session.files, "![Q1](charts/q1.png)")
 */
export async function withFreshLinks(
  workspace: Pick<Workspace, "link">,
  markdown: string,
  lifetime?: LinkLifetime,
): Promise<string> {
  async function sign(destination: string): Promise<string> {
    const [, path = "", fragment = ""] = /^([^?#]*)[^#]*(.*)/.exec(destination) ?? [];
    try {
      const { url } = await workspace.link(decodeURIComponent(path.replace(/%(?![\da-f]{2})/gi, "%25")), lifetime);
      return url.replaceAll("(", "%28").replaceAll(")", "%29") + fragment;
    } catch (error) {
      if (error instanceof URIError || hasCode(error, "invalid_path")) return destination;
      throw error;
    }
  }
  const destinations = new Set(Array.from(markdown.matchAll(REFERENCE), (match) => match[3] ?? match[5] ?? "#"));
  const paths = [...destinations].filter((destination) => !NOT_A_PATH.test(destination));
  const urls = new Map(await Promise.all(paths.map(async (path) => [path, await sign(path)] as const)));
  return markdown.replace(REFERENCE, (whole, _, opening, quoted, lead, bare) => {
    const url = urls.get(quoted ?? bare);
    return url ? (opening ?? lead) + url : whole;
  });
}
