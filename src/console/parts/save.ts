import { announce } from "./notice.tsx";

/** Has the browser download `href`. Without a name, it takes the one that the server gives. */
export function save(href: string, download = ""): void {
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
