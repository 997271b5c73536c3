import { jsonSchema, type ModelMessage, type Tool as SdkTool, type ToolSet, tool } from "ai";
import { hasCode } from "../../contract/errors.ts";
import type { Harness } from "../harness.ts";
import { orderOf } from "../order.ts";
import type { Run } from "../run.ts";
import type { Media } from "../tools/tool.ts";
import { SHOWN_EARLIER, VIEW } from "../tools/view.ts";

interface Call {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

/** The SDK awaits the host's callbacks before each call, so calls may start in another order than they were made in. */
function keepPlace(harness: Harness, run: Run, messages: ModelMessage[], call: Call): void {
  const reach = harness.tools.find(({ name }) => name === call.toolName)?.reach?.(call.input);
  if (reach) orderOf(run).expect(messages.length, call.toolCallId, reach);
}

const partsOf = (message?: ModelMessage): Exclude<ModelMessage["content"], string>[number][] =>
  typeof message?.content === "object" ? message.content : [];

/** The calls that the last message approves. The SDK runs these first, and does not announce them. */
function approvedIn(messages: ModelMessage[]): Call[] {
  const answers = partsOf(messages.at(-1));
  const approvals = answers.flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? part.approvalId : [],
  );
  if (!approvals.length) return [];
  const parts = messages.flatMap(partsOf);
  const ids = parts.flatMap((part) =>
    part.type === "tool-approval-request" && approvals.includes(part.approvalId) ? part.toolCallId : [],
  );
  const isAnswered = (id: string): boolean =>
    answers.some((part) => part.type === "tool-result" && part.toolCallId === id);
  return parts.flatMap((part) =>
    part.type === "tool-call" && ids.includes(part.toolCallId) && !isAnswered(part.toolCallId) ? part : [],
  );
}

/** A call in no run fails when it is executed, where the SDK reports it as that call's error. */
function ifOpen(open: () => Run): Run | undefined {
  try {
    return open();
  } catch (error) {
    if (hasCode(error, "missing_session")) return undefined;
    throw error;
  }
}

/** The messages whose approved calls have their places. */
const resumed = new WeakSet<ModelMessage>();

/** What the view tool has fetched in each run, by call. It is no part of the output, which is streamed and stored. */
const viewed = new WeakMap<Run, Map<string, Media>>();

const viewOutput =
  (open: () => Run): SdkTool["toModelOutput"] =>
  ({ toolCallId, output: text }) => {
    const run = ifOpen(open);
    const media = run && viewed.get(run)?.get(toolCallId);
    if (!media) return { type: "text", value: /^Error \(/m.test(text) ? text : `${text} ${SHOWN_EARLIER}` };
    const { base64: data, mediaType, path: filename } = media;
    const file = { type: "file", data: { type: "data", data }, mediaType, filename } as const;
    return { type: "content", value: [{ type: "text", text }, file] };
  };

/** The harness's tools, working in `run`, or else in the run of the enclosing `withSession`. */
export function agentTools(harness: Harness, run?: Run): ToolSet {
  const open = (): Run => run ?? harness.open();
  const tools = harness.tools.map(({ name, description, jsonSchema: schema, needsApproval, call }) => [
    name,
    tool<unknown, string, Record<never, never>>({
      description,
      // The schema only describes. `call` checks the input, and words its failures for the model.
      inputSchema: jsonSchema(schema),
      needsApproval,
      onInputAvailable({ input, toolCallId, messages }) {
        const current = ifOpen(open);
        if (current) keepPlace(harness, current, messages, { toolCallId, toolName: name, input });
      },
      async execute(input, { toolCallId: id, messages = [], abortSignal: signal }) {
        const [current, last] = [open(), messages.at(-1)];
        const approved = last && !resumed.has(last) ? approvedIn(messages) : [];
        if (last && approved.some(({ toolCallId }) => toolCallId === id)) {
          resumed.add(last);
          for (const each of approved) keepPlace(harness, current, messages, each);
        }
        const { text, media } = await call(current, input, { id, signal });
        if (media) viewed.set(current, (viewed.get(current) ?? new Map()).set(id, media));
        return text;
      },
      ...(name === VIEW && { toModelOutput: viewOutput(open) }),
    }),
  ]);
  return Object.fromEntries(tools);
}
