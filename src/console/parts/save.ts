import { ask } from "./dialog.tsx";
import { announce } from "./notice.tsx";

/** Has the browser download `href`. Without a name, it takes the one that the server gives. */
function save(href: string, download = ""): void {
  Object.assign(document.createElement("a"), { href, download }).click();
}

/** An archive needs the token, so it cannot be a link, and passes through the page. */
export function saveZip(name: string, zip: () => Promise<ReadableStream<Uint8Array>>): Promise<void> {
  return announce(`Packing ${name}.zip…`, async () => {
    const archive = new Response(await zip(), { headers: { "Content-Type": "application/zip" } });
    const url = URL.createObjectURL(await archive.blob());
    save(url, `${name}.zip`);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
    return undefined;
  });
}

/** `terms` says what the link allows. */
export async function copyLink(url: string, terms: string): Promise<string | undefined> {
  try {
    await navigator.clipboard.writeText(url);
    return `Link copied. ${terms}`;
  } catch {
    // A page served over plain HTTP has no clipboard.
    ask({ title: "Copy this link", detail: terms, field: { label: "Link", value: url }, verb: "Done", async run() {} });
    return undefined;
  }
}

/** By a link, so that the browser streams the file to disk itself. */
export const download = (link: () => Promise<string>): Promise<void> =>
  announce("Starting the download…", async () => void save(await link()));
