import type { FormatWatch } from "../../bucket/open.ts";
import type { Folder } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import { DEADLINE_MS, REVOCATION_CHECK_MS } from "../../layout/times.ts";
import { type Hold, holdFor } from "./hold.ts";
import { type Credential, type Effect, refusalOfCredential, refusalOfWrite } from "./refusals.ts";
import type { StoredPolicy } from "./stored.ts";
import { type PolicyWatch, watchPolicy } from "./watch.ts";

/** A call that may write. */
export interface Write<Result> {
  effect: Effect;
  /** Asked only over quota, of a call that "adds": whether it only replaces what is there. */
  isReplacement?(): Promise<boolean>;
  /** An earlier attempt at it got no answer. */
  isRepeat: boolean;
  start(hold?: Hold): Promise<Result>;
  /** Brings the tenant's usage up to date with what the call has freed. */
  measure(): Promise<void>;
}

/** More turns of the microtask queue than any read takes from its handle to the bucket. */
const TURNS_TO_BUCKET = 32;

/**
 * A turn's first reads can fill a Worker's connections, and the model waits for them but not for the policy. So that
 * goes last. A timer would not do, since it may fire only after the first answers.
 */
async function afterOtherReads(): Promise<void> {
  for (let turn = 0; turn < TURNS_TO_BUCKET; turn++) await undefined;
}

/** To a repeat, a plain refusal would say that nothing was stored. */
const refusing =
  ({ isRepeat }: Write<unknown>) =>
  (cause: unknown): never => {
    // safeguard: repeat-unknown
    if (!isRepeat || !hasCode(cause, "quota_exceeded", "tenant_suspended")) throw cause;
    const message = `The first attempt may have been stored, and this one is refused. ${cause.message}`;
    throw new HaversackError("outcome_unknown", message, {}, { cause });
  };

/** Holds one caller to the tenant's policy. */
export class Gate {
  readonly #root: Folder;
  readonly #tenant: string;
  readonly #watch: PolicyWatch;
  readonly #credential: Credential | undefined;
  #confirming: Promise<void> | undefined;
  #isConfirmed: boolean;

  constructor(root: Folder, format: FormatWatch, tenant: string, credential?: Credential) {
    this.#tenant = tenant;
    this.#root = root;
    // A tenant with revocations goes on having turns, which come with a token.
    this.#watch = watchPolicy(root, format, tenant, credential?.kind === "token");
    this.#credential = credential;
    this.#isConfirmed = !credential;
  }

  #revocationIn(policy: StoredPolicy): HaversackError | undefined {
    return this.#credential && refusalOfCredential(policy, this.#credential, this.#root.runtime.clock.now());
  }

  get hasCredential(): boolean {
    return this.#credential !== undefined;
  }

  /** Whether the credential was revoked when the policy was last seen. */
  get isCredentialDoubted(): boolean {
    const policy = this.#credential && this.#watch.known("tokens");
    return policy !== undefined && this.#revocationIn(policy) !== undefined;
  }

  /** No refusal rests on a remembered policy. */
  async #checkCredential(): Promise<void> {
    if (!this.#credential) return;
    if (!this.#watch.known("tokens")) await afterOtherReads();
    const refusal = this.#revocationIn(
      await (this.isCredentialDoubted ? this.#watch.reread() : this.#watch.current("tokens")),
    );
    if (refusal) throw refusal;
  }

  /** Throws if the credential has been revoked. It is judged once, so that a request's writes and its answer agree. */
  async confirmCredential(): Promise<void> {
    if (this.#isConfirmed) return;
    this.#confirming ??= this.#checkCredential().then(() => {
      this.#isConfirmed = true;
    });
    return this.#confirming;
  }

  /** Resolves when the signal aborts, unless the credential is revoked first. */
  async watchCredential(signal: AbortSignal): Promise<void> {
    const pause = (): Promise<void> => this.#root.runtime.clock.sleep(REVOCATION_CHECK_MS, signal);
    for (await pause(); !signal.aborted; await pause()) await this.#checkCredential();
  }

  /** Called beside a read that a write is likely to follow, so that the write need not wait for the policy. */
  expectWrite(): void {
    this.#root.runtime.defer(afterOtherReads().then(() => this.#watch.current("writes")));
  }

  async #checkEffect({ effect, isReplacement }: Write<unknown>, isDoubted: boolean): Promise<void> {
    if (effect === "ends") return;
    // safeguard: refusal-reread
    const policy = await (isDoubted ? this.#watch.reread() : this.#watch.current("writes"));
    const refusal = refusalOfWrite(policy, effect);
    if (refusal && !(hasCode(refusal, "quota_exceeded") && (await isReplacement?.()))) throw refusal;
  }

  async #start<Result>(write: Write<Result>): Promise<Result> {
    const { effect, isReplacement } = write;
    const policy = effect === "ends" ? {} : this.#watch.known("writes");
    const isDoubted = effect !== "ends" && policy !== undefined && refusalOfWrite(policy, effect) !== undefined;
    if (policy && !isDoubted && this.#isConfirmed) return write.start();
    const verdict = Promise.all([this.confirmCredential(), this.#checkEffect(write, isDoubted)]).then(() => {});
    if (isDoubted) return verdict.then(() => write.start(), refusing(write));

    // The call's first reads go in one wave with the policy's.
    const question = isReplacement ? undefined : JSON.stringify([this.#tenant, effect, this.#credential]);
    const hold = holdFor(this.#root, question, verdict);
    const result = (async () => write.start(hold))();
    result.catch(() => {});
    await hold.verdict.catch(refusing(write));
    this.#isConfirmed = true;
    return result;
  }

  /** A write is acknowledged only soon after it was allowed, so a suspension is a bound that a backup can rest on. */
  async #confirmSlow(): Promise<void> {
    try {
      const refusal = refusalOfWrite(await this.#watch.current("writes"), "keeps");
      if (refusal) throw refusal;
    } catch (cause) {
      const message = `The write is stored, but was too slow to be confirmed. ${messageOf(cause)}`;
      throw new HaversackError("outcome_unknown", message, {}, { cause });
    }
  }

  /** Runs the write, unless the policy refuses it. A refused write has stored nothing. */
  async run<Result>(write: Write<Result>): Promise<Result> {
    const { effect } = write;
    const { clock } = this.#root.runtime;
    const began = clock.now();
    const result = await this.#start(write);
    // safeguard: slow-confirmed
    if (effect !== "ends" && Math.abs(clock.now() - began) > DEADLINE_MS) await this.#confirmSlow();
    const mayHaveFreed = effect === "frees" || write.isReplacement !== undefined;
    // If this fails, the sweep's next step does it.
    if (mayHaveFreed && this.#watch.known("writes")?.overQuota) await write.measure().catch(() => {});
    return result;
  }
}
