// `useChat` shows what the page has done. This keeps it to what the server has stored: after every answer, failure and
// return to the tab it reads the thread again, and joins the run if one is live.
import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";
import type { ThreadView } from "../agents/ai-sdk/view.ts";
import { segment } from "../client/session.ts";
import { createTransport, pause, type Transport } from "../client/transport.ts";
import { hasCode } from "../contract/errors.ts";
import { requestStream, type Server } from "./connection.ts";
import { answeredIn, isAheadOf, isAmong, reusing } from "./messages.ts";
import type { ThreadActions, ThreadCallbacks, ThreadFacts, Unsent } from "./thread-types.ts";

const PAGE = 50;

/** Links last a day by default. Those that are shown are kept for this long, and then replaced. */
const LINKS_KEPT_MS = 3_600_000;

export class LiveThread<M extends UIMessage> {
  readonly chat: Chat<M>;
  facts: ThreadFacts<M> = { isLoaded: false, marks: [], hasEarlier: false, rewound: [], unsent: [] };
  readonly #server: Server;
  readonly #api: Transport;
  readonly #listeners = new Set<() => void>();
  /** The messages before the page's latest request changed them. */
  #settled: M[] = [];
  /** Approvals are sent by themselves only once, or a stopped run would start again. */
  #approvalsSent: string[] = [];
  #sending: Promise<unknown> = Promise.resolve();
  /** Aborts the read that is under way, which a later read or a request of the page outdates. */
  #reading = new AbortController();
  /** A read that succeeds takes this out of `problem`. */
  #readFailure: Error | undefined;
  #isOpen = false;
  #linkedAt = Date.now();

  constructor(server: Server, id: string, callbacks: () => ThreadCallbacks<M>) {
    this.#server = server;
    this.#api = createTransport({ url: `${server.api}/chat`, token: server.token }).withPath(segment(id, "session"));
    this.chat = new Chat<M>({
      id,
      transport: new DefaultChatTransport({
        api: `${server.api}/chat`,
        fetch: (url, init) => (init?.method === "POST" ? this.#send(url, init) : requestStream(server, url, init)),
        // The server has the rest.
        prepareSendMessagesRequest: ({ id, messages, body, trigger, messageId }) => ({
          body: { ...body, id, messages: messages.slice(-2), trigger, messageId },
        }),
      }),
      sendAutomaticallyWhen: (state) =>
        (answeredIn(state.messages).some((approval) => !this.#approvalsSent.includes(approval)) &&
          lastAssistantMessageIsCompleteWithApprovalResponses(state)) ||
        (callbacks().sendAutomaticallyWhen?.(state) ?? false),
      onData: (part) => callbacks().onData?.(part),
      onToolCall: (call) => callbacks().onToolCall?.(call),
      onFinish: (end) => {
        this.#settled = this.chat.messages;
        void this.refresh({ wasCut: end.isDisconnect });
        callbacks().onFinish?.(end);
      },
    });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Loads the thread. */
  open(): void {
    this.#isOpen = true;
    void this.refresh();
  }

  /** Leaves the thread, whose run goes on without the page. False if it was opened again, or holds unsent messages. */
  async close(): Promise<boolean> {
    this.#isOpen = false;
    this.#reading.abort();
    // A message that is on its way must still arrive.
    await this.#sending;
    if (!this.#isOpen) await this.chat.stop();
    return !this.#isOpen && this.facts.unsent.length === 0;
  }

  #learn(facts: Partial<ThreadFacts<M>>): void {
    this.facts = { ...this.facts, ...facts };
    for (const listener of this.#listeners) listener();
  }

  get #isBusy(): boolean {
    return this.chat.status === "submitted" || this.chat.status === "streaming";
  }

  async #send(url: RequestInfo | URL, init: RequestInit): Promise<Response> {
    this.#reading.abort();
    const message = this.chat.lastMessage as M;
    this.#approvalsSent = answeredIn(this.chat.messages);
    const others = (): Unsent<M>[] => this.facts.unsent.filter((each) => each.message.id !== message.id);
    this.#learn({ unsent: others(), rewound: [], problem: undefined });
    const sending = requestStream(this.#server, url, init);
    this.#sending = sending.catch(() => {});
    try {
      return await sending;
    } catch (cause) {
      if (init.signal?.aborted) throw cause;
      const error =
        cause instanceof TypeError ? new Error("The server cannot be reached.", { cause }) : (cause as Error);
      const isEdit = this.#settled.some(({ id }) => id === message.id);
      if (message.role !== "user" || isAmong(this.#settled, message)) this.#learn({ problem: error });
      else this.#learn({ unsent: [...others(), { message, isEdit, error }] });
      this.chat.messages = this.#settled;
      // The failure is reported above, so `useChat` is told only that the request has ended.
      throw new DOMException(error.message, "AbortError");
    }
  }

  /** Shows what is stored, and follows a live run. While the server cannot be reached, it keeps trying. */
  async refresh({ wasCut = false } = {}): Promise<void> {
    this.#reading.abort();
    if (!this.#isOpen || this.#isBusy) return;
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    // A stream that keeps breaking must not make a tight loop.
    if (this.chat.error) await pause(3, 0, signal);
    for (let attempt = 1; !signal.aborted; await pause(attempt++ + 3, 0, signal)) {
      try {
        const query = { last: Math.max(PAGE, this.chat.messages.length) };
        const view = await this.#api.json<ThreadView<M>>({ query, signal });
        if (signal.aborted || this.#isBusy) return;
        if (wasCut) this.chat.clearError();
        this.#show(view, wasCut);
        if (!view.running) return;
        // The end of a stream starts the next read. If there was none, the run has just ended or the request failed.
        await this.chat.resumeStream();
        wasCut = true;
      } catch (error) {
        if (signal.aborted) return;
        this.#readFailure = error as Error;
        this.#learn({ problem: this.#readFailure });
        if (!hasCode(error, "unavailable", "contended", "rate_limited")) return;
      }
    }
  }

  #show({ messages, running, files, ...view }: ThreadView<M>, wasCut: boolean): void {
    const shown = this.chat.messages;
    const keepsLinks = Date.now() - this.#linkedAt < LINKS_KEPT_MS;
    if (!keepsLinks) this.#linkedAt = Date.now();
    const stored = keepsLinks ? reusing(shown, messages) : messages;
    const last = shown.at(-1);
    const reply = stored.at(-1);
    // Answers to calls that wait for the rest are not lost, and a reply that was cut off stays until its replay.
    const isAnswering = !running && last && reply?.id === last.id && isAheadOf(last, reply);
    const isCutOff = wasCut && running && last?.role === "assistant" && shown.at(-2)?.id === reply?.id;
    this.#settled = stored;
    this.#approvalsSent = [];
    this.chat.messages = isAnswering ? stored.with(-1, last) : isCutOff ? [...stored, last] : stored;
    const unsent = this.facts.unsent.filter(({ message }) => !isAmong(messages, message));
    const problem = this.facts.problem === this.#readFailure ? undefined : this.facts.problem;
    this.#learn({ ...view, files, unsent, problem, isLoaded: true });
  }

  async #attempt(work: () => Promise<unknown>): Promise<void> {
    this.#learn({ problem: undefined });
    await work().catch((problem: Error) => this.#learn({ problem }));
  }

  async #travel(path: string, message: string): Promise<void> {
    this.chat.clearError();
    await this.#attempt(() => this.#api.json({ method: "PUT", path, query: { message }, repeat: "safe" }));
    await this.refresh();
  }

  readonly actions: ThreadActions = {
    stop: () =>
      this.#attempt(async () => {
        // Until the message is stored, there is no run to stop.
        await this.#sending;
        await this.#api.json({ method: "DELETE", path: "/stream" });
      }),
    switchBranch: (messageId) => this.#travel("/branch", messageId),
    rewind: (messageId) => this.#travel("/rewind", messageId),
    loadEarlier: () =>
      this.#attempt(async () => {
        const before = this.chat.messages[0]?.id;
        const { messages, marks, hasEarlier } = await this.#api.json<ThreadView<M>>({ query: { last: PAGE, before } });
        if (this.chat.messages[0]?.id !== before) return;
        this.#settled = [...messages, ...this.#settled];
        this.chat.messages = [...messages, ...this.chat.messages];
        this.#learn({ marks: [...marks, ...this.facts.marks], hasEarlier });
        // A read that is under way has asked for fewer.
        void this.refresh();
      }),
    resend: (messageId) =>
      this.#attempt(async () => {
        const unsent = this.facts.unsent.find(({ message }) => message.id === messageId);
        if (unsent) await this.chat.sendMessage({ ...unsent.message, ...(unsent.isEdit && { messageId }) } as never);
      }),
    discard: (messageId) =>
      this.#learn({ unsent: this.facts.unsent.filter(({ message }) => message.id !== messageId) }),
    changes: (message, cursor) => this.#api.json({ path: "/changes", query: { message, cursor } }),
  };
}
