// The SDK for the example in the docs, but for `query`, which would start Claude Code and call a model.
export * from "@anthropic-ai/claude-agent-sdk";

export async function* query({ prompt, options }) {
  const key = { projectKey: options.cwd.replaceAll("/", "-"), sessionId: crypto.randomUUID() };
  const message = { role: "user", content: prompt };
  await options.sessionStore.append(key, [{ type: "user", uuid: crypto.randomUUID(), message }]);
  yield { type: "result", subtype: "success", result: "Go to Oslo." };
}
