// Stands in for a language model, so that the example needs no key and no request leaves the machine.
import { type LanguageModel, simulateReadableStream } from "ai";

type Model = Extract<LanguageModel, { specificationVersion: "v4" }>;
type Prompt = Parameters<Model["doStream"]>[0]["prompt"];
type Part = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Each> ? Each : never;

const ABOUT = `I am a script, not a language model, and I type slowly so that you can try things meanwhile:

- **Reload** the page. The answer goes on where it is.
- **Stop** me. What I have said so far is kept.
- **Edit** your message or **rewind** it. The files follow.
- Start a message with \`$\` to run a shell command, such as \`$ wc -w *.md\`.`;

const CHAPTER = "The road went on over the pass, and the haversack held all that the walkers had gathered so far.";

function finish(unified: "stop" | "tool-calls"): Part {
  const inputTokens = { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { inputTokens, outputTokens: { total: 0, text: 0, reasoning: 0 } };
  return { type: "finish", finishReason: { unified, raw: undefined }, usage };
}

const call = (toolName: string, input: object): Part[] => [
  { type: "tool-call", toolCallId: crypto.randomUUID(), toolName, input: JSON.stringify(input) },
  finish("tool-calls"),
];

const say = (text: string): Part[] => [
  { type: "text-start", id: "reply" },
  ...text.split(/(?= )/).map((delta): Part => ({ type: "text-delta", id: "reply", delta })),
  { type: "text-end", id: "reply" },
  finish("stop"),
];

function nextStep(prompt: Prompt): Part[] {
  const questions = prompt.filter((message) => message.role === "user");
  const parts = questions.at(-1)?.content ?? [];
  const text = parts.findLast((part) => part.type === "text")?.text ?? "";
  const last = prompt.at(-1);
  const result = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined;

  if (text.startsWith("$")) {
    if (!result) return call("bash", { command: text.slice(1).trim() });
    const isDenied = result.output.type === "execution-denied";
    return say(isDenied ? "All right, I have not run it." : "I ran that on this chat's files. Its output is above.");
  }
  const files = parts.filter((part) => part.type === "file").length;
  if (files) return say(`I got ${files === 1 ? "your file" : `${files} files`}. Try \`$ wc -c attachments/*/*\`.`);

  const note = `note-${questions.length}.md`;
  if (!result) return call("file_access_write", { file_name: note, content: `${text}\n`, overwrite: true });
  const story = Array.from({ length: 50 }, (_, index) => `${index + 1}. ${CHAPTER}`).join("\n");
  return say(
    `I wrote your message to [${note}](${note}). ${/\bstory\b/i.test(text) ? `\n\n${story}\n\nThe end.` : ABOUT}`,
  );
}

/** It saves each message as a file, runs one that starts with "$" in the shell, and tells a long story if asked for one. */
export const scriptedModel: Model = {
  specificationVersion: "v4",
  provider: "example",
  modelId: "scripted",
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error("The scripted model only streams.")),
  doStream: async ({ prompt }) => ({
    stream: simulateReadableStream({ chunks: nextStep(prompt), chunkDelayInMs: 60 }),
  }),
};
