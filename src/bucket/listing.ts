import type { Bucket, ListPage, ListRequest } from "./bucket.ts";

/** Every page of a listing. */
export async function* listPages(bucket: Bucket, request: ListRequest): AsyncGenerator<ListPage> {
  let after = request.after;
  do {
    const page = await bucket.list({ ...request, after });
    yield page;
    after = page.next;
  } while (after !== undefined);
}
