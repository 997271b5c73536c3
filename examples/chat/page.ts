import { AbstractChat, type ChatState, getToolName, isToolUIPart, type UIMessage } from "ai";

// `useChat` is this class on React's state. Here it is on a plain object, so that the page needs no framework.
class Chat extends AbstractChat<UIMessage> {}

const id = new URLSearchParams(location.search).get("chat") || crypto.randomUUID();
history.replaceState(null, "", `?${new URLSearchParams({ chat: id })}`);
const api = `/api/chat/${encodeURIComponent(id)}`;

const find = <T extends HTMLElement>(selector: string): T => document.querySelector(selector) as T;

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  children: HTMLElement[] = [],
): HTMLElement {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function partView(part: UIMessage["parts"][number]): HTMLElement[] {
  if (part.type === "text") return [element("p", { textContent: part.text })];
  if (!isToolUIPart(part)) return [];
  if (part.type !== "tool-file_download_link" || part.state !== "output-available") {
    return [element("small", { textContent: `${getToolName(part)}: ${part.state}` })];
  }
  const path = (part.input as { file_name: string }).file_name;
  return [element("a", { href: `${api}/download?${new URLSearchParams({ path })}`, textContent: `Download ${path}` })];
}

const branchUrl = (message: string): string => `${api}/branches/${encodeURIComponent(message)}`;

/** The last message and its alternatives, oldest first. */
let alternatives: string[] = [];

async function findAlternatives(): Promise<void> {
  const last = state.messages.at(-1);
  const response = last && (await fetch(branchUrl(last.id)));
  alternatives = response?.ok ? await response.json() : [];
  render(state);
}

async function switchTo(message: string): Promise<void> {
  const response = await fetch(branchUrl(message), { method: "PUT" });
  if (response.ok) state.messages = await response.json();
}

function messageView({ id, role, parts, metadata }: UIMessage): HTMLElement {
  const outcome: string | undefined = Object(metadata).haversack?.outcome;
  const mark = outcome ? [element("small", { textContent: `This turn ${outcome}.` })] : [];
  const buttons = alternatives.map((other, index) =>
    element("button", { textContent: `${index + 1}`, disabled: other === id, onclick: () => switchTo(other) }),
  );
  const picker =
    buttons.length > 1 && alternatives.includes(id) ? [element("nav", { ariaLabel: "Answers" }, buttons)] : [];
  return element("article", { className: role }, [...parts.flatMap(partView), ...mark, ...picker]);
}

function render({ messages, status, error }: ChatState<UIMessage>): void {
  const views = messages.map(messageView);
  find("main").replaceChildren(...views);
  find("output").textContent = error?.message ?? "";
  const busy = status === "submitted" || status === "streaming";
  find<HTMLButtonElement>("#send").disabled = busy;
  find<HTMLButtonElement>("#stop").disabled = !busy;
  find<HTMLButtonElement>("#regenerate").disabled = busy || !messages.length;
}

const state: ChatState<UIMessage> = new Proxy<ChatState<UIMessage>>(
  {
    status: "ready",
    error: undefined,
    messages: await (await fetch(api)).json(),
    pushMessage: (message) => state.replaceMessage(state.messages.length, message),
    popMessage() {
      state.messages = state.messages.slice(0, -1);
    },
    replaceMessage(index, message) {
      state.messages = state.messages.toSpliced(index, 1, message);
    },
    snapshot: (thing) => structuredClone(thing),
  },
  {
    set(target, field, value) {
      Reflect.set(target, field, value);
      render(target);
      return true;
    },
  },
);
const chat = new Chat({ id, state, onFinish: findAlternatives });

find("form").onsubmit = (event): void => {
  event.preventDefault();
  const input = find<HTMLInputElement>("input");
  void chat.sendMessage({ text: input.value });
  input.value = "";
};
find("#stop").onclick = (): unknown => fetch(`${api}/stream`, { method: "DELETE" });
find("#regenerate").onclick = (): unknown => chat.regenerate();
find("#model").textContent = await (await fetch("/api/model")).text();
render(state);
await Promise.all([chat.resumeStream(), findAlternatives()]);
