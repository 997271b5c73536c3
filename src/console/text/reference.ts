/**
 * The workspace path that a link or an image in Markdown names, from the file `from` ("" for a message).
 * Undefined for an address elsewhere, or a place in the same text.
 */
export function pathIn(reference: string, from: string): string | undefined {
  // The URL parser does the resolving, so that nothing a browser would take for a host counts as a path.
  const base = `https://workspace.invalid/${from.split("/").map(encodeURIComponent).join("/")}`;
  try {
    const { origin, pathname } = new URL(reference.replace(/%(?![\da-f]{2})/gi, "%25"), base);
    if (origin !== "https://workspace.invalid" || /^(#|$)/.test(reference)) return undefined;
    return decodeURIComponent(pathname.slice(1));
  } catch {
    return undefined;
  }
}
