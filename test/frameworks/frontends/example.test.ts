import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { listen } from "../../support/serve.ts";
import { SECRET } from "../../support/worker.ts";
import { eventually, openTab, said, startService } from "./world.ts";

async function startExample(folder, env = {}) {
  const { url, stop } = await listen(() => new Response());
  await stop();
  const flags = ["--port", new URL(url).port, "--folder", folder];
  const host = spawn(process.execPath, ["examples/chat/server.ts", ...flags], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(async () => void (host.kill() && (await once(host, "exit"))));
  const [banner] = await once(host.stdout, "data");
  expect(String(banner)).toContain(`${url} with a scripted model`);
  return url;
}

async function onAFolder(folder) {
  const url = await startExample(folder);
  return [url, url];
}

async function onTwoReplicas(folder) {
  const env = { HAVERSACK_URL: await startService({ onTestFinished }), HAVERSACK_SECRET: SECRET };
  return Promise.all([startExample(folder, env), startExample(folder, env)]);
}

it.each([
  ["on a folder", onAFolder],
  ["on two replicas", onTwoReplicas],
])("the chat example, %s, answers with no API key, survives a reload and serves its file", async (_, start) => {
  const folder = await mkdtemp(join(tmpdir(), "haversack-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const [a, b] = await start(folder);
  expect(await (await fetch(a)).text()).toContain("/page.js");
  expect(await (await fetch(`${a}/page.js`)).text()).toContain("/api/chat");

  const tab = await openTab("AI SDK", `${a}/api`);
  await tab.loaded;
  void tab.send("Pack the tent.");
  await eventually(() => expect(said(tab.messages())[1]).toContain("I am"));
  await tab.leave();
  const reloaded = await openTab("AI SDK", `${b}/api`);
  await reloaded.loaded;
  expect(said(reloaded.messages())).toEqual(["Pack the tent.", expect.stringMatching(/^I am a script.*I finish\.$/)]);

  const offer = reloaded.messages()[1].parts.find(({ type }) => type === "tool-file_download_link");
  for (const link of [offer.output.split("\n")[0], `${b}/api/chat/t1/download?path=${offer.input.file_name}`]) {
    const download = await fetch(link);
    expect(download.headers.get("Content-Disposition")).toContain("note-1.md");
    expect(await download.text()).toBe("Pack the tent.");
  }

  const first = reloaded.messages()[1].id;
  await reloaded.regenerate();
  const branch = `${a}/api/chat/t1/branches/${first}`;
  expect(await (await fetch(branch)).json()).toEqual([first, reloaded.messages()[1].id]);
  expect((await (await fetch(branch, { method: "PUT" })).json())[1].id).toBe(first);
});
