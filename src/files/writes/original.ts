import { abilitiesOf } from "../../bucket/abilities.ts";
import type { ObjectHead } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { keyOf, pathOf } from "../../layout/keys.ts";
import { holdFor } from "../accept.ts";
import { withoutClaims } from "../changes/claims.ts";
import type { Replacement } from "../changes/replacement.ts";
import { sending } from "../changes/replacement.ts";
import { missing } from "../paths.ts";
import { HELD_BYTES } from "./put.ts";

/** A stored object as the content of a write. The store copies it by itself where it keeps a copy's conditions. */
export class Original {
  /** The object as it was for the attempt that was stored. A later attempt may have read a newer one, and lost. */
  copied: ObjectHead | null = null;
  #opened: ObjectHead | null = null;
  readonly #scope: Scope;
  readonly #key: string;
  readonly #to: string;
  readonly #typeOf: (object: ObjectHead) => string;
  #head?: ObjectHead & { content?: Uint8Array };

  /** `head` is the object, if the caller has just seen it; from the pack, it has its content too. */
  constructor(scope: Scope, key: string, to: string, typeOf: (object: ObjectHead) => string, head?: ObjectHead) {
    this.#scope = withoutClaims(scope);
    this.#key = key;
    this.#to = to;
    this.#typeOf = typeOf;
    this.#head = head;
  }

  /** Throws `not_found` if the object has gone. */
  readonly open = async (): Promise<Replacement> => {
    const replacement = await this.#open();
    const opened = this.#opened;
    const onLanded = (): void => {
      // safeguard: copied-attempt
      this.copied = opened;
    };
    return { ...replacement, onLanded };
  };

  async #open(): Promise<Replacement> {
    if (this.#head?.content) {
      return sending(this.#scope.bucket, this.#to, this.#head.content, this.#typeOf(this.#found(this.#head)));
    }
    const { copyIfSource, copyIfTarget, copy } = await abilitiesOf(this.#scope.bucket);
    // safeguard: copy-if-able
    const inStore = copy && copyIfSource && copyIfTarget;
    return inStore ? this.#inStore() : this.#fetched();
  }

  #found<T extends ObjectHead>(object: T | null): T {
    if (!object) throw missing("file", pathOf(this.#key));
    const { key, size, etag, modifiedAt, metadata } = object;
    this.#opened = { key, size, etag, modifiedAt, metadata };
    return object;
  }

  async #inStore(): Promise<Replacement> {
    const { bucket } = this.#scope;
    const object = this.#found(this.#head ?? (await bucket.head(this.#key)));
    this.#head = undefined;
    return {
      size: object.size,
      md5: object.etag.includes("-") ? undefined : object.etag,
      contentType: this.#typeOf(object),
      isSlow: object.size > HELD_BYTES,
      send: async (mode, attributes) =>
        (await bucket.copy?.(this.#key, keyOf(this.#to), mode, { sourceEtag: object.etag, attributes })) ?? null,
    };
  }

  async #fetched(): Promise<Replacement> {
    const { bucket } = this.#scope;
    const object = this.#found(await bucket.get(this.#key));
    const contentType = this.#typeOf(object);
    if (object.size > HELD_BYTES) {
      const stream = object.stream();
      return {
        ...sending(bucket, this.#to, { stream, size: object.size }, contentType),
        discard: () => stream.cancel(),
      };
    }
    const release = await holdFor(this.#scope, object, 1);
    const held = sending(bucket, this.#to, await object.bytes(), contentType);
    return { ...held, send: (mode, attributes) => held.send(mode, attributes).finally(release) };
  }
}
