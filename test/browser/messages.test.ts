import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { NO_RESULT } from "../../src/agents/runs/protocol.ts";
import { answer, onRow, png, row, said, useConsole } from "./site.ts";

const visit = useConsole();

/** Opens a session with these entries. A string is taken as JSON text. */
async function show(entries: (object | string)[] | ((page: Page) => Promise<object[]>)) {
  const site = await visit({ viewport: { width: 1280, height: 1600 } });
  const given = typeof entries === "function" ? await entries(site.page) : entries;
  const log = site.user.session("s").history();
  await log.raw.append(given.map((entry) => (typeof entry === "string" ? entry : JSON.stringify(entry))));
  await site.open({ session: "s" });
  await row(site.page, 0).waitFor();
  return { ...site, log };
}

async function unfoldAll(page: Page) {
  const folds = await page.locator("summary").all();
  for (const fold of folds) await fold.click();
  await expect.poll(() => page.locator(".unfolded").count()).toBe(folds.length);
}

const call = (id: string) => ({ type: "function_call", call_id: id, name: `tool_${id}`, arguments: "{}" });
const output = (id: string) => ({ type: "function_call_output", call_id: id, output: id });

test("a call's input and result have their numbers, keys and fields as stored", async () => {
  const input = '{"z":1234567890123456789,"2":17.50,"e":1e400}';
  const { page } = await show([
    `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"get","input":${input}}]}`,
    '{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":9007199254740993}]}',
    '{"role":"assistant","parts":[{"type":"tool-put","toolCallId":"b","state":"output-available","input":{"type":"text","text":"hi"},"output":{"type":"text","text":"ok","price":2.0}}]}',
    '{"role":"assistant","parts":[{"type":"tool-nil","toolCallId":"c","state":"output-available","input":{},"output":null}]}',
  ]);
  expect(await page.locator(".gist").first().textContent()).toBe(input);
  await unfoldAll(page);
  expect((await page.locator("pre").allTextContents()).map((text) => text.replace(/\s/g, ""))).toEqual([
    input,
    "9007199254740993",
    '{"type":"text","text":"hi"}',
    '{"type":"text","text":"ok","price":2.0}',
    "{}",
    "null",
  ]);
});

test("what a user typed is shown letter for letter, and a model's sums, ranges, names and numbers survive Markdown", async () => {
  const plain = "2*3*4, 5~10 or 20~30, __init__.py";
  const typed = `${plain}\n# **a** \\* &amp;\n    7. [b](c)`;
  const { page } = await show([
    said(typed, "user"),
    said(`${plain} **bold**\n\n3. c\n7. g\n\n| a |\n|---|\n| 1 | surplus |`),
  ]);
  expect(await row(page, 0).locator(".content").innerText()).toBe(typed);
  expect(await row(page, 1).locator("p").first().innerText()).toBe(`${plain} bold`);
  expect(await row(page, 1).locator("strong").allInnerTexts()).toEqual(["bold"]);
  expect(await page.locator("article li").evaluateAll((items) => items.map((item) => item.value))).toEqual([3, 7]);
  expect(await row(page, 1).innerText()).toContain("surplus");
});

test("a call that was denied, has failed or waits says so, in each format", async () => {
  const part = (state: string, rest = {}) => ({ type: "tool-t", toolCallId: state, state, input: {}, ...rest });
  const model = (id: string, type: string) => ({ type: "tool-result", toolCallId: id, output: { type, value: "x" } });
  const cases: [string, ...object[]][] = [
    ["", call("ok"), output("ok")],
    ["no result", { ...call("open"), status: "completed" }],
    ["", { type: "web_search_call", id: "w", status: "completed", action: { query: "q" } }],
    ["interrupted", call("i"), { role: "tool", toolCallId: "i", content: NO_RESULT.interrupted }],
    ["denied", call("j"), { ...output("j"), output: { type: "text", text: "Tool execution was not approved." } }],
    [
      "denied",
      { role: "assistant", parts: [part("output-denied", { approval: { approved: false, reason: "Too dear" } })] },
    ],
    ["denied", { role: "assistant", parts: [part("approval-responded", { approval: { approved: false } })] }],
    ["awaits approval", { role: "assistant", parts: [part("approval-requested")] }],
    ["failed", { role: "assistant", parts: [part("output-error", { errorText: "No disk" })] }],
    [
      "failed",
      call("a"),
      { role: "user", content: [{ type: "tool_result", tool_use_id: "a", is_error: true, content: "x" }] },
    ],
    ["failed", call("b"), { role: "tool", content: [model("b", "error-text")] }],
    ["denied", call("c"), { role: "tool", content: [model("c", "execution-denied")] }],
    ["failed", call("d"), { role: "tool", toolCallId: "d", content: "Half", error: "Timed out" }],
    ["failed", call("e"), { role: "tool", contents: [{ type: "function_result", call_id: "e", exception: "x" }] }],
    ["failed", { type: "mcp_call", id: "f", name: "t", arguments: "{}", output: null, error: "x" }],
    ["", { type: "mcp_call", id: "g", name: "t", arguments: "{}", output: "Its own", error: null }],
    [
      "denied",
      { type: "mcp_approval_request", id: "h", name: "t" },
      { type: "mcp_approval_response", approval_request_id: "h", approve: false },
    ],
  ];
  const { page } = await show(cases.flatMap(([, ...entries]) => entries));
  const notes = page
    .locator("summary")
    .evaluateAll((all) => all.map((each) => each.querySelector(".badge")?.textContent ?? ""));
  expect(await notes).toEqual(cases.map(([note]) => note));
  await unfoldAll(page);
  expect(await page.locator("pre").allTextContents()).toEqual(
    expect.arrayContaining(["Too dear", "No disk", "Half", "Timed out", "Its own"]),
  );
});

test("a message keeps its order, and nothing in it is left out", async () => {
  const tool = { type: "tool-look", toolCallId: "c", state: "output-available", input: {}, output: "x" };
  const parts = [
    { type: "text", text: "Before" },
    tool,
    { type: "text", text: "After" },
    { type: "data-map", data: 1 },
  ];
  const { page } = await show([
    { role: "assistant", parts, metadata: { haversack: { outcome: "stopped" } } },
    { role: "assistant", reasoning_content: "Hmm", content: "Said", function_call: { name: "older", arguments: "{}" } },
    { role: "function", name: "older", content: "Answered" },
  ]);
  const blocks = async (position: number) =>
    (await row(page, position).locator(".content > *").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  expect(await blocks(0)).toEqual([
    "Before",
    "look {}",
    "After",
    'data-map {"type":"data-map","data":1}',
    "This turn was stopped",
  ]);
  expect(await blocks(1)).toEqual(["Reasoning Hmm", "Said", "older {}"]);
  await unfoldAll(page);
  await row(page, 1).getByText("Answered").waitFor();
});

test("pictures in results are shown, on white in the dark", async () => {
  const { page } = await show(async (page) => {
    const data = (await png(page, 19)).toString("base64");
    const outputs = [
      [
        { type: "text", text: "Here" },
        { type: "image", source: { type: "base64", media_type: "image/png", data } },
      ],
      { type: "content", value: [{ type: "image-data", mediaType: "image/png", data }] },
      { content: [{ type: "image", mimeType: "image/png", data }] },
      { screenshot: `data:image/png;base64,${data}` },
      data,
    ];
    return outputs.flatMap((value, index) => [call(`${index}`), { ...output(`${index}`), output: value }]);
  });
  await page.emulateMedia({ colorScheme: "dark" });
  await unfoldAll(page);
  const pictures = () =>
    page
      .locator("article img")
      .evaluateAll((all) => all.map((each) => [each.naturalWidth, getComputedStyle(each).backgroundColor]));
  await expect.poll(pictures).toEqual(Array(5).fill([19, "rgb(255, 255, 255)"]));
  await page.getByText("Here", { exact: true }).waitFor();
});

test("a fork at one of parallel calls takes each call with its result", async () => {
  const entries = [
    said("Go", "user"),
    call("a"),
    call("b"),
    output("a"),
    call("c"),
    output("c"),
    output("b"),
    said("Done"),
  ];
  const { page, user } = await show(entries);
  await onRow(page, 1, "Fork from here");
  expect(await page.getByRole("dialog").innerText()).toContain("up to entry #6");
  await answer(page, "Fork", "part");
  await page.getByText("7 entries").waitFor();
  expect((await user.session("part").history().read()).entries).toEqual(entries.slice(0, 7));
});

test("a fork at an entry that is replaced meanwhile is refused", async () => {
  const { page, user, log } = await show([said("Go", "user"), said("Seen")]);
  await onRow(page, 1, "Fork from here");
  await page.getByRole("dialog").waitFor();
  await log.splice({ ifVersion: (await log.read()).version, from: 1, entries: [said("Not seen")], erase: false });
  await answer(page, "Fork", "part");
  await page.getByText("The conversation has changed at that entry").waitFor();
  expect(await user.session("part").info()).toBeNull();
});

test("an entry that only looks like reasoning, a call or a result is not shown as an empty one", async () => {
  const { page } = await show([
    { type: "reasoning-chunks", data: { texts: ["Thought"] } },
    { type: "reasoning", summary: [], encrypted_content: "Sealed" },
    { type: "phone_call", number: "Dialled" },
    { type: "lab_result", finding: "Found" },
  ]);
  await unfoldAll(page);
  const shown = ["Thought", "Sealed", "Dialled", "Found"].map((word) => expect.stringContaining(word));
  expect(await page.locator("pre").allTextContents()).toEqual(shown);
  expect(await row(page, 0).locator(".role").count()).toBe(0);
});

test("a call whose result lies beyond the page is not said to have none", async () => {
  const { page, log, open } = await show([...Array(49).fill(said("Filler")), call("a"), output("a")]);
  const { branch } = await log.splice({ ifVersion: (await log.read()).version, from: 0, keep: true });
  await open({ session: "s", branch });
  const sheet = page.getByRole("region", { name: "Branch" });
  await sheet.getByText("result not loaded").waitFor();
  await sheet.getByRole("button", { name: "Show more" }).click();
  await expect.poll(() => sheet.locator(".badge").count()).toBe(0);
});
