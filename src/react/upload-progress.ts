type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** The headers of an answer that the client looks at. */
const HEADERS = ["Content-Type", "Retry-After"];

/**
 * A `fetch` for one upload, which reports how many of its bytes have left. Only `XMLHttpRequest` tells that, so the
 * PUTs go through it. `signal` ends those, and leaves the client free to cancel the upload on the server.
 */
export function fetchWithProgress(signal: AbortSignal, onProgress: (bytes: number) => void): Fetch {
  // Each part has its own URL, so one that is sent again is not counted twice.
  const sent = new Map<string, number>();
  return (url, init) => {
    if (init.method !== "PUT") return fetch(url, init);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open("PUT", url);
      for (const [name, value] of new Headers(init.headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded }): void =>
        onProgress([...sent.set(url, loaded).values()].reduce((sum, bytes) => sum + bytes));
      request.onloadend = (): void => {
        const { status, responseText } = request;
        const headers = HEADERS.map((name): [string, string] => [name, request.getResponseHeader(name) ?? ""]);
        if (status) resolve(new Response(responseText || null, { status, headers }));
        else reject(signal.reason ?? new TypeError("The connection failed."));
      };
      signal.addEventListener("abort", () => request.abort());
      request.send(init.body as XMLHttpRequestBodyInit);
    });
  };
}
