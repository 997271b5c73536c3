import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A turn opens only on a free thread", ["open-on-free", "{}"]),
  without("An approval is claimed before its agent starts", ["others-wait", "true"]),
  without("A tool waits until its turn is stored", ["tools-wait", "true", "left"]),
  without("A tool waits for a lease that is overdue", ["tools-wait", "this.#recorder", "left"]),
  without("A renewal is conditional on the lease", ["renew-on-lease", "{}"]),
  without("The closing commit is conditional on the lease", ["close-on-lease", "{}"]),
  without("A closer that lost the lease gives up", ["closer-holds", "false"]),
  without("A run is not taken for dead by a clock that is ahead", ["value-lapsed", "true"]),
  without("A dead run's recorded events are saved", ["recorded-is-saved", "[]"]),
  without("A failed regeneration puts the old answer back", ["old-answer-back", "false"]),
  without("An edit that another turn overtook is refused", ["overtaken-edit", "false"]),
  without("A follower keeps to one run", ["same-run", "(state) => Boolean(state.lease)"]),
  without("A stop reaches only the run that it was meant for", ["stop-own-run", "(state) => Boolean(state.lease)"]),
  without("A branch is switched to only on a free thread", ["switch-on-free", "{}"]),
];
