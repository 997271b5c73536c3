import { AISDKError, APICallError, type LanguageModelMiddleware } from "ai";

type Call = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0]["params"];
type Message = Call["prompt"][number];

/** What was said and done, without anything that only the provider that made it can check or look up. */
function contentOf(message: Message): Message[] {
  if (message.role !== "assistant" && message.role !== "tool") return [message];
  const content = message.content
    .filter((part) => {
      if (part.type === "tool-call") return !part.providerExecuted;
      // A result in the assistant's own message is that of a tool that the provider ran.
      if (part.type === "tool-result") return message.role === "tool";
      return part.type === "text" || part.type === "file";
    })
    .map((part) => ({ ...part, providerOptions: undefined }));
  return content.length ? [{ ...message, content } as Message] : [];
}

const leansOnProvider = (message: Message): boolean =>
  message.role === "assistant" &&
  message.content.some((part) => part.providerOptions || (part.type !== "text" && part.type !== "tool-call"));

/** By the API, or by its package before any request, as when a result is that of another provider's tool. */
function isRefusal(error: unknown): boolean {
  const { statusCode } = Object(error);
  return statusCode ? [400, 404].includes(statusCode) : AISDKError.isInstance(error) && !APICallError.isInstance(error);
}

/**
 * Middleware for one turn's model. A provider refuses earlier replies when the items that they name have expired, when
 * their reasoning was signed for other instructions or tools, or when another provider made them.
 * The request is then sent again with their content alone.
 *
 * @example
 * streamText({ model: wrapLanguageModel({ model, middleware: replayFallback() }), messages });
 */
export function replayFallback(): LanguageModelMiddleware {
  /** How many messages were refused. Later steps send those in the same way, so that their own reasoning stays valid. */
  let refused = 0;

  async function send<T>(call: Call, request: (call: Call) => PromiseLike<T>): Promise<T> {
    const { prompt } = call;
    const attempt = (): PromiseLike<T> =>
      request({ ...call, prompt: [...prompt.slice(0, refused).flatMap(contentOf), ...prompt.slice(refused)] });
    try {
      return await attempt();
    } catch (error) {
      if (!isRefusal(error) || !prompt.slice(refused).some(leansOnProvider)) throw error;
      refused = prompt.length;
      return attempt();
    }
  }

  return {
    wrapGenerate: ({ model, params }) => send(params, (call) => model.doGenerate(call)),
    wrapStream: ({ model, params }) => send(params, (call) => model.doStream(call)),
  };
}
