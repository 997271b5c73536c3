import { type Span, SpanStatusCode } from "@opentelemetry/api";
import { noteError, parentOf, startSpan, within } from "../../../wire/spans.ts";

/** The span of one chat turn, from its request until its result is stored. */
export class TurnSpan {
  #span: Span | undefined;
  #isRunning = false;

  /** Runs the turn's opening. If that starts no run here, the span ends with it. */
  async open<T>(headers: Headers | undefined, opening: () => Promise<T>): Promise<T> {
    const span = startSpan("turn", {}, parentOf(headers));
    this.#span = span;
    try {
      const opened = await within(span, opening);
      if (!this.#isRunning) span.setAttribute("haversack.outcome", "joined").end();
      return opened;
    } catch (error) {
      noteError(span, error);
      span.setAttribute("haversack.outcome", "refused").end();
      throw error;
    }
  }

  /** The user's message is stored, and this replica runs the turn. */
  stored(): void {
    this.#isRunning = true;
    this.#span?.addEvent("stored");
  }

  close(outcome: string, usage: { inputTokens: number; outputTokens: number }): void {
    if (outcome === "failed") this.#span?.setStatus({ code: SpanStatusCode.ERROR });
    this.#span?.setAttributes({
      "haversack.outcome": outcome,
      "gen_ai.usage.input_tokens": usage.inputTokens,
      "gen_ai.usage.output_tokens": usage.outputTokens,
    });
    this.#span?.end();
  }
}
