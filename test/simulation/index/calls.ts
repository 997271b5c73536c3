import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { createStore } from "../../../src/store.ts";
import { pages } from "../../../src/wire/steps.ts";
import { acknowledged, begin, send } from "../rig/operation.ts";
import { SECOND } from "../rig/time.ts";
import { USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { SESSIONS } from "./scenario.ts";

/** Every title and entry is one word such as `<e12>`, which the operation with that number wrote. */
export const WORDS = /<[te]\d+>/g;

export const sessionsOf = ({ operations }: World) => [
  ...SESSIONS,
  ...operations.filter((each) => each.kind === "fork" && acknowledged(each).length).map(({ request }) => request.to),
];

/** Each session and word on every page of a call, as "a <e12>". */
async function gather(page) {
  const answer = { words: [], pages: 0 };
  for await (const { matches = [], sessions = [] } of pages(page)) {
    answer.pages++;
    answer.words.push(...matches.map(({ session, preview }) => `${session} ${preview}`));
    answer.words.push(...sessions.map(({ id, title }) => `${id} ${title}`));
  }
  return answer;
}

export function callsOf(world: World, session = world.random.pick(sessionsOf(world))) {
  const { random, time } = world;
  const replica = world.replica();
  const { user, options } = replica;
  const handle = user.session(session);
  const history = handle.history();
  const word = (kind: string) => `<${kind}${world.operations.length}>`;

  function call(kind: string, request: object, work: (request) => Promise<unknown>) {
    const operation = Object.assign(begin(world, { kind, session }), { request });
    return send(world, operation, replica, () => work(request));
  }

  /** This replica, with the calls that match held up on their way. */
  function stalling(spot: RegExp, milliseconds: () => number) {
    const bucket = intercept(options.bucket, async ({ method, keys }, go) => {
      if (world.stormy && spot.test(`${method} ${keys[0]}`)) await replica.clock.sleep(milliseconds());
      return go();
    });
    return createStore({ ...options, bucket }).user({ tenant: "t", user: "u" });
  }

  const appendTo = (log) => call("append", { word: word("e") }, ({ word }) => log.append([word]));
  const reader = stalling(/^put .*\/index\//, () => random.pick([0, 300, 2 * SECOND]));

  return {
    append: () => appendTo(history),
    async stalledAppend() {
      const later = time.wait(100 * SECOND).then(() => callsOf(world).search());
      await appendTo(
        stalling(/^put .*head/, () => 120 * SECOND)
          .session(session)
          .history(),
      );
      await later;
    },
    retitle: () =>
      call("retitle", { word: word("t"), touch: random.chance(0.5) }, ({ word, touch }) =>
        handle.update({ title: word, patch: { pinned: true } }, { touch }),
      ),
    redact: () =>
      call("redact", {}, async (request) => {
        const { entries, version } = await history.read();
        request.removes = entries[0];
        if (entries.length) await history.splice({ ifVersion: version, from: 0, remove: 1 });
      }),
    deleteLog: () => call("deleteLog", {}, () => history.delete()),
    deleteSession: () => call("deleteSession", {}, () => handle.delete()),
    eraseUser: () => call("eraseUser", {}, () => createStore(options).tenant("t").eraseUser("u")),
    fork: () => call("fork", { to: `f${world.operations.length}` }, ({ to }) => user.fork(session, to)),
    search: (limit = random.pick([200, 200, 200, 4])) =>
      call("search", { limit }, () => gather((cursor) => reader.search({ text: "<", limit, cursor }))),
    list: (limit = random.pick([200, 2])) =>
      call("list", { limit }, () => gather((cursor) => reader.sessions({ where: { pinned: true }, limit, cursor }))),
    sweep: () => call("sweep", {}, () => sweep({ ...options, cursor: "" })),
    /** As an operator may at any time. */
    wipe: () =>
      world.bucket
        .delete([...world.witness.current.keys()].filter((key) => key.startsWith(`${USER}index/`)))
        .catch(() => {}),
  };
}
