import { HaversackError } from "../../contract/errors.ts";
import type { Pin } from "../../contract/store.ts";
import { TRUST_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { replaceRecord } from "../deletion/lease.ts";
import { markChanged } from "../due/mark.ts";
import type { SessionFolder } from "../folder.ts";
import { admit } from "./admit.ts";
import type { DeletedRecord } from "./format.ts";
import { lifeOf } from "./record.ts";

/**
 * The life that an upload link is for. If there is no session yet, the record names its next life until `until`,
 * without creating it. A delete then ends that life as it would any other.
 */
export function holdLife(session: SessionFolder, until: number, pin?: Pin): Promise<string> {
  const { clock } = session.runtime;
  return retry(clock, async () => {
    const seen = await admit(session, pin);
    const { record } = seen;
    if (record?.status === "active") return lifeOf(record);
    const old = record?.status === "deleted" ? record : undefined;
    if (old?.life !== undefined && (old.heldUntil ?? 0) >= until + TRUST_MS) return old.life;
    const life = old?.life ?? clock.nonce();
    const held: DeletedRecord = {
      ...(old ?? { status: "deleted", wipes: 0, catalog: [], deletedAt: clock.now() }),
      nonce: clock.nonce(),
      life,
      // Twice the margin, so that the links signed next need no write.
      heldUntil: until + 2 * TRUST_MS,
    };
    const [replaced] = await Promise.all([replaceRecord(session, seen, held), markChanged(session)]);
    if (replaced) return life;
    return new TryAgain(new HaversackError("contended", "Writers kept the session's record busy. Try again."));
  });
}
