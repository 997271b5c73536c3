import fc from "fast-check";
import { Hono } from "hono";
import { describe, expect, it } from "vitest";
import { admitGuest, guestOf } from "../../functions/chat/index.ts";
import { firstWords } from "../../src/agents/ai-sdk/index.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { memoryBucket } from "../../src/index.ts";
import { examplesIn, runExample } from "../support/examples.ts";
import { meter } from "../support/meter.ts";
import { createHost, message, said } from "./host.ts";

const IDS = { tenant: "acme", user: "ann", session: "t1" };
const STORED = "/api/storage/v1/sessions/t1";

describe("a chat's server", () => {
  it("answers 401 on every route to someone who is not signed in", async () => {
    const { app, call } = createHost();
    const own = app.routes.filter(({ method, path }) => method !== "ALL" && path.startsWith("/api/chat"));
    const requests = new Set(own.map(({ method, path }) => `${method} ${path.replace(":id", "t1")}`));
    expect(requests.size).toBe(7);
    for (const request of [...requests, `GET ${STORED}/history`, "GET /api/storage/v1/sessions"])
      expect([request, (await call(request, undefined, { user: "" })).status]).toEqual([request, 401]);
  });

  it("lets no user see or change another's thread, whatever the request names", async () => {
    const { call, post, view, session } = createHost();
    await post([message("u1", "save")]);
    const before = await view();
    const asBob = (request, body?) => call(request, body, { user: "bob" });
    expect((await asBob("GET /api/chat/t1?user=ann")).json().messages).toEqual([]);
    expect((await asBob("GET /api/storage/v1/search?text=save")).json().matches).toEqual([]);
    for (const request of [
      "PUT /api/chat/t1/rewind",
      "PUT /api/chat/t1/branch",
      "GET /api/chat/t1/changes",
      `GET ${STORED}/files/plan.md`,
    ])
      expect((await asBob(`${request}?message=u1`)).status).toBe(404);
    await asBob("POST /api/chat", { id: "t1", user: "ann", scope: "x", messages: [message("u2", "hello")] });
    await asBob(`DELETE ${STORED}`);
    expect([await view(), await (await session.files.read("plan.md")).text()]).toEqual([before, "Oslo"]);
  });

  it("lets a page write neither to the log nor to the notebook, and another site's page not at all", async () => {
    const { call, session } = createHost();
    const forged = { headers: { "Content-Type": "text/plain", Origin: "https://other.example" } };
    expect((await call(`POST ${STORED}/history`, { entries: [{ role: "assistant" }] })).status).toBe(403);
    expect((await call(`PUT ${STORED}/notes/files/a.md`, "x")).status).toBe(403);
    expect((await call("POST /api/chat", { id: "t1", messages: [message("u1", "hi")] }, forged)).status).toBe(400);
    expect(await session.info()).toBeNull();
  });

  it("names the cause of bad input, and hides that of its own faults", async () => {
    const { call } = createHost();
    expect((await call("GET /api/chat/t1?last=many")).json().detail).toContain("query.last");
    expect((await call("PUT /api/chat/t1/rewind")).json().detail).toContain("query.message");
    const tooLong = await call("POST /api/chat", {}, { headers: { "Content-Length": "40000000" } });
    expect([tooLong.status, tooLong.json().detail]).toEqual([413, expect.stringContaining("32 MiB")]);

    const broken = createHost({ bucket: intercept(memoryBucket(), () => Promise.reject(new Error("secret-bucket"))) });
    const failed = await broken.call("GET /api/chat/t1");
    expect([failed.status >= 500, failed.text.includes("secret-bucket"), broken.errors.length]).toEqual([
      true,
      false,
      1,
    ]);
  });

  it.each([
    [{ secret: undefined }, "HAVERSACK_SECRET"],
    [{ path: "api/" }, "path"],
    [{ origin: "chat.example.com" }, "origin"],
  ])("refuses the settings %o at once", (options, cause) => expect(() => createHost(options)).toThrow(cause));

  it("points links at its path, and at its origin if it has one", async () => {
    const { call, session } = createHost({ path: "/x/y", origin: "https://chat.example.com/" });
    await call("POST /x/y/chat", { id: "t1", messages: [message("u1", "save")] });
    const share = (await call("POST /x/y/storage/v1/sessions/t1/shares", {})).json();
    for (const { url } of [share, await session.files.link("plan.md")]) {
      expect(url).toMatch(/^https:\/\/chat.example.com\/x\/y\/storage\/v1\//);
      expect((await call(`GET ${url}`, undefined, { user: "" })).text).toMatch(/save|Oslo/);
    }
  });

  it("takes back an attachment's link that is only a path", async () => {
    const { call, post, view } = createHost();
    await post([
      {
        id: "u1",
        role: "user",
        parts: [{ type: "file", mediaType: "text/plain", filename: "a.txt", url: "data:,hello" }],
      },
    ]);
    const [asked] = (await view()).messages;
    expect((await call(`GET ${asked.parts[0].url}`, undefined, { user: "" })).text).toBe("hello");
    expect(asked.parts[0].url).toMatch(/^\/api\/storage\//);
    expect((await post([asked], { trigger: "regenerate-message" })).status).toBe(200);
    expect((await view()).marks).toEqual([
      expect.objectContaining({ alternatives: [expect.any(String), expect.any(String)] }),
    ]);
  });
});

describe("a view of a thread", () => {
  it("agrees with branches and changes after any edits, regenerations, rewinds and switches", async () => {
    const step = fc.tuple(
      fc.constantFrom("send", "send", "edit", "regenerate", "rewind", "switch"),
      fc.nat(),
      fc.boolean(),
    );
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 10 }), async (steps) => {
      const { chat, post, view } = createHost();
      for (const [index, [kind, pick, saves]] of steps.entries()) {
        const { messages, marks, rewound } = await view();
        const among = (items) => items[pick % items.length];
        const [asked, text] = [among(messages.filter(({ role }) => role === "user")), saves ? "save" : `m${index}`];
        const other = among([...rewound, ...marks.flatMap(({ alternatives }) => alternatives)]);
        if (kind === "switch" && other) await chat.switchBranch(IDS, other);
        else if (kind === "send" || !asked) await post([message(`u${index}`, text)]);
        else if (kind === "edit") await post([message(asked.id, text)], { messageId: asked.id });
        else if (kind === "rewind") await chat.rewind(IDS, asked.id);
        else await post([asked], { trigger: "regenerate-message", messageId: asked.id });
      }
      const [whole, page] = [await view(), await view("?last=2")];
      for (const { id } of whole.messages) {
        const { alternatives = [id], changedFiles = false } = whole.marks.find((marks) => marks.id === id) ?? {};
        expect(alternatives).toEqual(await chat.branches(IDS, id));
        expect(changedFiles || (await chat.changes(IDS, id)).changes.length === 0).toBe(true);
      }
      const marks = whole.marks.filter(({ id }) => page.messages.some((shown) => shown.id === id));
      expect(page).toEqual({
        ...whole,
        messages: whole.messages.slice(-2),
        marks,
        hasEarlier: whole.messages.length > 2,
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  it("offers the latest rewind first, and costs no more than a load", async () => {
    const { bucket, waitUntil, measure } = meter();
    const { chat, post, view } = createHost({ bucket, waitUntil });
    for (const id of ["u1", "u2"]) {
      await post([message(id, "save")]);
      await chat.rewind(IDS, id);
    }
    expect(await view()).toMatchObject({ messages: [], rewound: ["u2", "u1"] });
    await chat.switchBranch(IDS, "u2");
    const [loaded, viewed] = [await measure(() => chat.load(IDS)), await measure(() => chat.view(IDS))];
    expect([viewed.requests, viewed.roundTrips, viewed.result.marks.length]).toEqual([loaded.requests, 1, 2]);
  });
});

describe("a title", () => {
  it("is stored when the first turn's stream ends, and never replaces a name", async () => {
    const { post, session } = createHost();
    await post([message("u1", "  Plan\n\ta trip ")]);
    expect((await session.info()).title).toBe("Plan a trip");
    await session.update({ title: "Mine" });
    await post([message("u1", "Other")], { messageId: "u1" });
    expect((await session.info()).title).toBe("Mine");
  });

  it("neither brings back a deleted thread nor fails its turn", async () => {
    const deleting = createHost({ title: () => deleting.session.delete().then(() => "Late") });
    await deleting.post([message("u1", "hi")]);
    expect(await deleting.session.info()).toBeNull();
    const failing = createHost({ title: () => Promise.reject(new Error("No title.")) });
    expect((await failing.post([message("u1", "hi")])).text).toContain('"finish"');
    expect([said((await failing.view()).messages), failing.errors.join()]).toEqual([
      ["hi", "Re: hi"],
      "Error: No title.",
    ]);
  });

  it("is one short line of whole characters", () => {
    const texts = fc.string({
      unit: fc.constantFrom("😀", "\ud800", "\n", "\0", " ", "a"),
      maxLength: 200,
      size: "max",
    });
    const property = fc.property(texts, (text) => {
      const title = firstWords(message("u1", `x${text}`));
      expect([title.isWellFormed(), title.length <= 80, /\p{Cc}/u.test(title)]).toEqual([true, true, false]);
    });
    fc.assert(property, { seed: 1 });
    expect(
      firstWords({
        parts: [
          { type: "text", text: " " },
          { type: "file", filename: "q1.csv" },
        ],
      }),
    ).toBe("q1.csv");
  });
});

it("a guest keeps one user id, from which its cookie cannot be told", async () => {
  const app = new Hono().put("/", admitGuest).get("/", async (c) => c.json((await guestOf(c)) ?? null));
  const admit = async (headers = {}) => (await app.request("/", { method: "PUT", headers })).headers.get("Set-Cookie");
  const who = async (cookie) => (await app.request("/", { headers: { Cookie: cookie.split(";")[0] } })).json();
  const [ann, bob] = [await admit(), await admit({ Origin: "https://chat.example.com" })];
  expect([ann, bob]).toEqual([expect.stringMatching(/HttpOnly; SameSite=Lax$/), expect.stringContaining("Secure")]);
  expect(await admit({ Cookie: ann.split(";")[0] })).toBe(ann);
  expect(await who(ann)).not.toEqual(await who(bob));
  expect(ann.replaceAll("-", "")).not.toContain((await who(ann)).user);
  expect([await who("haversack-guest=ann"), await who("other=1")]).toEqual([null, null]);
});

it("the example in docs/chat-app.md answers, and lists its thread", async () => {
  const use = `const headers = { "X-User": "ann", "Content-Type": "application/json" };
    const body = ${JSON.stringify(JSON.stringify({ id: "t1", messages: [message("u1", "Hello")] }))};
    await (await app.request("/api/chat", { method: "POST", headers, body })).text();
    console.log((await (await app.request("/api/storage/v1/sessions", { headers })).json()).sessions[0].title);`;
  const code = (await examplesIn("docs/chat-app.md")).join("") + use;
  expect((await runExample(code, { standIns: { "./yours.ts": "./test/chat/yours.ts" } })).printed).toBe("Hello");
});
