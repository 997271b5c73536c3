import pLimit from "p-limit";
import { attachmentName, parseReference, referenceTo } from "../../contract/attachments.ts";
import type { FileContent } from "../../contract/files.ts";
import { STAGING_MS } from "../../layout/times.ts";
import type { Run } from "../run.ts";
import { type Filling, filled, type Mapper, type Spot, spotsIn } from "./format.ts";
import { noteOn } from "./notes.ts";
import type { Settings } from "./options.ts";
import { type Inline, idFor, inlineIn, isIdOf, referenceIn } from "./sources.ts";
import { AT_ONCE, copyForAgent, storeInline, tooLarge } from "./storage.ts";

const WORKSPACE = "workspace:";

/** Bytes that are not yet stored have an id with this nonce, so that two copies of a request still ask the same. */
const NOT_YET = "0".repeat(16);

interface Sent {
  id: string;
  role: string;
}

/** What one request's messages bring, on its way into the session's attachments. It changes those messages in place. */
export class Intake<M extends Sent> {
  readonly #run: Run;
  readonly #map: Mapper<M>;
  readonly #settings: Settings;
  /** Each message with a file, and a copy of it as it was before it was compared with the thread. */
  readonly #received = new Map<M, M>();
  readonly #inline = new Map<string, Inline>();
  /** By message id, what it names that the stored message does not. */
  readonly #new = new Map<string, Set<string>>();
  /** A turn that must plan again stores nothing twice. */
  readonly #stored = new Map<string, Promise<string>>();

  constructor(run: Run, map: Mapper<M>, settings: Settings) {
    this.#run = run;
    this.#map = map;
    this.#settings = settings;
  }

  /** Takes the bytes out of the messages, and turns links back into references. */
  receive(messages: readonly (M | undefined)[]): void {
    for (const message of messages) {
      if (!message || spotsIn(this.#map, message).length === 0) continue;
      const plain = this.#map(message, (spot) => this.#takeOut(spot, message === messages.at(-1)));
      this.#received.set(Object.assign(message, plain), { ...plain });
    }
  }

  #takeOut(spot: Spot, isLast: boolean): Filling | undefined {
    const reference = referenceIn(spot);
    if (reference) return { url: reference.text };
    const inline = inlineIn(spot);
    if (!inline) return undefined;
    if (inline.size > this.#settings.inlineBytes) {
      if (isLast) throw tooLarge(inline, this.#settings.inlineBytes);
      // A page keeps a message that was refused, and sends it again with the next.
      return { note: noteOn(inline, "unsent") };
    }
    const url = referenceTo({ ...inline, id: idFor(inline, NOT_YET) });
    this.#inline.set(url, inline);
    return { url };
  }

  /** Makes a message that the thread already has equal to the stored one again, as far as its files are. */
  recognise(stored: readonly M[]): void {
    this.#new.clear();
    for (const [message, plain] of this.#received) {
      const twin = stored.findLast(({ id }) => id === message.id);
      const known = twin ? spotsIn(this.#map, twin) : [];
      const unknown = new Set<string>();
      const visit = (spot: Spot): Filling | undefined => {
        const same = known.find((other) => this.#isSame(spot, other));
        if (!same) return void unknown.add(spot.value);
        const { value, contentType = "" } = same;
        return same.isBase64 ? { base64: value, text: value, contentType } : { url: value };
      };
      Object.assign(message, this.#map(plain, visit));
      if (unknown.size) this.#new.set(message.id, unknown);
    }
  }

  #isSame(sent: Spot, stored: Spot): boolean {
    const inline = this.#inline.get(sent.value);
    const reference = referenceIn(stored);
    if (!inline) return sent.value === stored.value || (!!reference && reference.path === referenceIn(sent)?.path);
    return reference ? isIdOf(inline, reference.id) : inlineIn(stored)?.base64 === inline.base64;
  }

  /** Stores what the planned thread names for the first time, and puts in the references. */
  async store(planned: readonly M[]): Promise<void> {
    if (this.#new.size === 0) return;
    const limit = pLimit(AT_ONCE);
    const storing = planned.map(async (message) => {
      const unknown = this.#new.get(message.id);
      if (!unknown) return;
      const fillings = spotsIn(this.#map, message).map(async (spot) => {
        if (!unknown.has(spot.value)) return undefined;
        const key = `${message.id} ${spot.value}`;
        const url = this.#stored.get(key) ?? limit(() => this.#keep(spot, message.role === "user"));
        this.#stored.set(key, url);
        return (await url) === spot.value ? undefined : { url: await url };
      });
      Object.assign(message, filled(this.#map, message, await Promise.all(fillings)));
    });
    await Promise.all(storing);
  }

  async #keep({ value, contentType = "" }: Spot, isUsers: boolean): Promise<string> {
    const { clock } = this.#run;
    const session = this.#run.session();
    if (value.startsWith(WORKSPACE)) {
      const path = value.slice(WORKSPACE.length);
      const file = await session.files.read(path);
      const missing = { id: clock.nonce() + NOT_YET, name: attachmentName(path), contentType, size: 0 };
      return file ? this.#duplicate(file) : referenceTo(missing);
    }
    const inline = this.#inline.get(value);
    const reference = await (inline ? storeInline(session, inline, clock.nonce()) : this.#vouchFor(value));
    if (reference && isUsers) await copyForAgent(session, reference);
    return reference ?? value;
  }

  /** A page's reference with the true size and type, to contents that the sweep will not take before they are named. */
  async #vouchFor(text: string): Promise<string | undefined> {
    const { attachments } = this.#run.session();
    const reference = parseReference(text);
    const info = reference && (await attachments.stat(text));
    if (!info) return undefined;
    // safeguard: old-upload-renewed
    const isOld = this.#run.clock.now() - Date.parse(info.modifiedAt) > STAGING_MS;
    if (!isOld) return referenceTo({ ...reference, ...info });
    const file = await attachments.read(text);
    return file ? this.#duplicate(file, reference.isBase64) : undefined;
  }

  async #duplicate({ body, path, contentType, size }: FileContent, isBase64?: boolean): Promise<string> {
    const { reference } = await this.#run.session().attachments.add(body, { name: path, contentType, size });
    return isBase64 ? `${reference}&base64` : reference;
  }
}
