import { build } from "esbuild";
import { Hono } from "hono";
import { getCookie } from "hono/cookie";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../support/serve.ts";
import { service, tokenFor } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";
import { said, showsImage, svg, useBrowser } from "./site.ts";

const newTab = useBrowser();

async function serve(handler: Parameters<typeof listen>[0]) {
  const { url, stop } = await listen(handler);
  onTestFinished(stop);
  return url;
}

test("the console works on Node, mounted under a path in a host that signs users in by cookie", async () => {
  const access = { tenant: "acme", user: "ann", scopes: ["read", "write"] } as const;
  const { app, client } = service({ authenticate: (context) => (getCookie(context, "who") === "ann" ? access : null) });
  const url = await serve(new Hono().route("/agents/store", app).fetch);
  const withCookie = (url: string, init: RequestInit) =>
    app.request(url, { ...init, headers: [...new Headers(init.headers), ["Cookie", "who=ann"]] });
  const session = client({}, { fetch: withCookie }).session("s");
  await session.files.write("a.svg", svg(12));
  await session.history().append([said("![Chart](a.svg)")]);

  const page = await newTab();
  await page.context().addCookies([{ name: "who", value: "ann", url }]);
  await page.goto(`${url}/agents/store/console#session=s`);
  await showsImage(page, "Chart", 12);
});

test("the page needs no token and no bucket call, and is not sent again while it is unchanged", async () => {
  const { ask, logs } = service();
  const { status, headers } = await ask("GET", "/console", { token: null });
  const again = await ask("GET", "/console", { token: null, headers: { "If-None-Match": headers.get("ETag") } });
  expect([status, again.status]).toEqual([200, 304]);
  expect(logs.map((line) => line.bucket)).toEqual([undefined, undefined]);
});

test("/ leads to the console and keeps a link's token, but a host that mounts the app keeps its own /", async () => {
  const { app } = service();
  const page = await newTab();
  const url = await serve(app.fetch);
  await page.goto(`${url}/#token=${await tokenFor()}`);
  await page.getByText("No sessions yet").waitFor();
  expect(new URL(page.url()).pathname).toBe("/console");
  const host = new Hono().route("/", app).get("/", (context) => context.text("The host's"));
  expect(await (await host.request("/")).text()).toBe("The host's");
});

describe("a page of another origin", () => {
  /** A client inside such a page, on a Worker that allows its origin if `allowed`. */
  async function clientApart(allowed: boolean) {
    const bundle = {
      entryPoints: ["src/client/index.ts"],
      bundle: true,
      write: false,
      globalName: "haversack",
    } as const;
    const [script] = (await build(bundle)).outputFiles;
    const origin = await serve(() => new Response("<!doctype html>", { headers: { "Content-Type": "text/html" } }));
    const worker = await startWorker({ variables: { HAVERSACK_CORS_ORIGINS: allowed ? origin : "" } });
    onTestFinished(worker.stop);
    const page = await newTab();
    await page.goto(origin);
    await page.addScriptTag({ content: script.text });
    const options = { url: worker.url, token: await tokenFor() };
    return page.evaluateHandle((options) => haversack.createClient(options), options);
  }

  const apart = async (allowed: boolean) => (await clientApart(allowed)).evaluateHandle((user) => user.session("s"));

  test("takes no life for a new pin from what the browser cached of a deleted session", async () => {
    const written = await (await clientApart(true)).evaluate(async (user) => {
      const first = user.session("s", { pin: {} });
      await first.history().append(["first"]);
      await first.files.list();
      await first.delete();
      await user.session("s").history().append(["second"]);
      const { files } = user.session("s", { pin: {} });
      await files.list();
      return files.write("a.txt", "new").catch((error) => error.code);
    });
    expect(written).toMatchObject({ path: "a.txt" });
  });

  test("writes, reads and follows through the client, and gets the service's errors", async () => {
    const outcome = await (await apart(true)).evaluate(async ({ files, history }) => {
      const { version } = await history().append(["one"]);
      const next = history().follow({ after: version })[Symbol.asyncIterator]().next();
      await history().append(["two"], { ifVersion: version });
      const written = await files.write("a.txt", "0123456789");
      const part = await files.read("a.txt", { range: { offset: 2, length: 3 } });
      return {
        followed: (await next).value.entry,
        last: await history().read({ last: 1 }),
        file: [await part.text(), part.size, part.version === written.version],
        refusal: await files.write("a.txt", "x", { ifAbsent: true }).catch((error) => error.code),
        deleted: await files.delete("a.txt"),
      };
    });
    expect(outcome).toEqual({
      followed: "two",
      last: { entries: ["two"], first: 1, count: 2, version: expect.stringMatching(/./) },
      file: ["234", 10, true],
      refusal: "precondition_failed",
      deleted: true,
    });
  });

  test("reads a range of a file that has grown since the browser cached it", async () => {
    const text = await (await apart(true)).evaluate(async ({ files }) => {
      await files.write("a.txt", "short");
      await (await files.read("a.txt")).text();
      await files.write("a.txt", "much longer now");
      return (await files.read("a.txt", { range: { offset: 2 } })).text();
    });
    expect(text).toBe("ch longer now");
  });

  test("follows a log with a native EventSource, by its follow link", async () => {
    const events = await (await apart(true)).evaluate(async ({ history }) => {
      await history().append(["before"]);
      const source = new EventSource((await history().followLink()).url);
      const next = (type: string) =>
        new Promise((resolve) => source.addEventListener(type, ({ data }) => resolve(JSON.parse(data))));
      await next("ready");
      const [entry, reset] = [next("entry"), next("reset")];
      const { version } = await history().append([{ text: "é\nü" }]);
      await entry;
      await history().splice({ ifVersion: version, from: 1, erase: false });
      return Promise.all([entry, reset]);
    });
    expect(events).toEqual([{ position: 1, entry: { text: "é\nü" } }, { count: 1 }]);
  });

  test("gets nothing when its origin is not allowed", async () => {
    const code = await (await apart(false)).evaluate((session) => session.info().catch((error) => error.code));
    expect(code).toBe("unavailable");
  });
});
