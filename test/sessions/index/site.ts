import { gunzipSync } from "node:zlib";
import { pages } from "../../../src/wire/steps.ts";
import { deployment } from "../../support/deployment.ts";
import { keysIn } from "../../support/sessions.ts";

export const USER = "tenants/t/users/u/";

/** Long enough for every write so far to have settled. */
export const LATER = 120_000;

export async function everyPage(page) {
  const all = [];
  for await (const result of pages(page)) all.push(result);
  return all;
}

/** A user whose sessions s0, s1, … are all in the index. Each has `secret-N-` in its log, and `title-N-` for a title. */
export async function indexed(count = 10, { filler = (_: number) => [], ring = 1 } = {}) {
  const site = await deployment({ ring });
  const { clock, memory, settle, user } = site;
  const writer = user(memory);
  for (let index = 0; index < count; index++) {
    clock.advance(1);
    const session = writer.session(`s${index}`);
    await session.update({ title: `title-${index}-`, metadata: { pinned: index % 250 === 0 } });
    await session.history().append([{ id: "m", role: "user", content: `secret-${index}-` }, ...filler(index)]);
  }

  async function build() {
    clock.advance(LATER);
    const reader = user(memory);
    await everyPage((cursor) => reader.search({ text: "nowhere", cursor }).finally(settle));
    await everyPage((cursor) => reader.sessions({ where: { none: 1 }, cursor }).finally(settle));
  }

  /** The keys whose objects hold the text, compressed or not. */
  async function holding(text: string, prefix = USER) {
    const found = [];
    for (const key of await keysIn(memory, prefix)) {
      const bytes = Buffer.from((await (await memory.get(key))?.bytes()) ?? []);
      if ((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).includes(text)) found.push(key);
    }
    return found;
  }

  const found = async (text: string) =>
    (await everyPage((cursor) => user().search({ text, cursor }))).flatMap(({ matches }) => matches);

  await settle();
  await build();
  return { ...site, build, holding, found, shards: () => keysIn(memory, `${USER}index/`) };
}
