import { linkSigner } from "../../src/auth/index.ts";
import { openShare } from "../../src/client/index.ts";
import { createStore } from "../../src/store.ts";
import { ORIGIN, service } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

export const said = (id: string, content = `text of ${id}`) => ({
  id,
  role: id.startsWith("q") ? "user" : "assistant",
  content,
});

export const THREAD = ["q1", "a1", "q2", "a2"].map((id) => said(id));

/** A service, and the library as a second replica, with the thread in session "s". */
export async function sharingSite(thread: unknown[] = THREAD, options = {}) {
  const site = service(options);
  const store = createStore({ bucket: site.bucket, signLink: linkSigner({ url: ORIGIN, secret: SECRET }) });
  const user = store.user({ tenant: "acme", user: "ann" });
  const session = user.session("s");
  const history = session.history();
  if (thread.length) await history.append(thread);
  const visit = ({ url }: { url: string }) => openShare(url, { fetch: site.fetch });

  async function shown(share: { url: string }, limit?: number) {
    const entries = [];
    for (let cursor: string | undefined; ; ) {
      const page = await visit(share).read({ cursor, limit });
      entries.push(...page.entries);
      ({ cursor } = page);
      if (!cursor) return { entries, withheld: page.withheld };
    }
  }

  const splice = async (change) => history.splice({ ifVersion: (await history.read()).version, ...change });
  return { ...site, store, user, session, history, visit, shown, splice };
}
