import type { Folder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { KEY_INTERVAL_MS, NOTICE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { isMoveMark, leaveMoveMark } from "./moves.ts";
import { endNotice, listNotices, type Notice, placeOf, postNotice } from "./notices.ts";

/**
 * A move's right to delete what it has copied. ETags follow content, so moves that go round in a circle could each find
 * their source unchanged. None therefore starts while another is taking files away from its target.
 */
export class MoveTurn {
  readonly #folder: Folder;
  readonly #from: string;
  readonly #to: string;
  #notice?: Notice;
  #earlierMarks: string[] = [];
  #isMarked = false;
  /** Whether another move stood in the way, when this one last looked. */
  wasRefused = false;

  constructor(folder: Folder, from: string, to: string) {
    this.#folder = folder;
    this.#from = from;
    this.#to = to;
  }

  #refusal(): HaversackError {
    const message = `Another move is taking files away from "${this.#to}", or broke off while it did. Try again.`;
    return new HaversackError("contended", message, { path: this.#to });
  }

  /** Two round trips, unless it has to wait. */
  take(): Promise<void> {
    const target = placeOf(this.#to);
    return retry(this.#folder.runtime.clock, async () => {
      const notice = postNotice(this.#folder, "move", this.#from);
      this.#notice = notice;
      await notice.posted;
      const listed = await listNotices(this.#folder, "move");
      const notices = listed.filter((each) => !isMoveMark(each));
      this.#earlierMarks = listed.filter(isMoveMark).map(({ key }) => key);
      // The date of our own notice is the store's time, to within a second.
      const now = notices.find(({ key }) => key === notice.key)?.modifiedAt ?? 0;
      // safeguard: move-turns
      const isTaken = notices.some(
        ({ key, place, modifiedAt }) =>
          key !== notice.key &&
          (place.startsWith(target) || target.startsWith(place)) &&
          now - modifiedAt <= NOTICE_MS + KEY_INTERVAL_MS,
      );
      this.wasRefused = isTaken;
      if (!isTaken) return undefined;
      this.#notice = undefined;
      await notice.withdraw();
      return new TryAgain(this.#refusal());
    });
  }

  /** Call before the first delete. */
  async mark(): Promise<void> {
    // safeguard: move-marked
    if (!this.#isMarked) await leaveMoveMark(this.#folder);
    this.#isMarked = true;
  }

  /** Call before each delete. */
  readonly check = (): void => {
    // safeguard: turn-held
    if (!this.#notice?.isFresh()) throw new HaversackError("unavailable", "The move could not keep its turn.");
  };

  /** `failure` is what the deletes ended with. */
  end(failure?: unknown): Promise<void> {
    return endNotice(this.#notice, failure, this.#isMarked ? this.#earlierMarks : []);
  }
}
