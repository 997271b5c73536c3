/** An answer to someone whose only credential is the URL. */
export function forVisitor<R extends Response>(response: R): R {
  // A document opened by the URL must not pass it on, and a search engine that finds it must not list it.
  response.headers.set("Referrer-Policy", "no-referrer");
  response.headers.set("X-Robots-Tag", "noindex");
  // A browser tab would otherwise guess a legacy encoding.
  const type = response.headers.get("Content-Type") ?? "";
  if (/^text\/[^;]+$/.test(type)) response.headers.set("Content-Type", `${type}; charset=utf-8`);
  return response;
}

/** The answer, once `confirm` has passed after it. A failure waits for that too, since "not found" tells something. */
export async function confirmed<R extends Response>(answering: Promise<R>, confirm: () => Promise<void>): Promise<R> {
  const response = await answering.catch(() => undefined);
  try {
    await confirm();
  } catch (error) {
    await response?.body?.cancel();
    throw error;
  }
  return answering;
}
