import type { Interrupt } from "@ag-ui/client";
import type { Message, Protocol } from "../runs/protocol.ts";

/** What a thread has beside its messages. */
export interface Extras {
  state: unknown;
  /** Still to be answered. */
  interrupts: Interrupt[];
  /** What the last run was told of the calls it had been interrupted in. Not every agent makes a result of that. */
  answers?: [callId: string, answer: string][];
  /** The last run that ended, so that its request is known if it comes again. */
  runId?: string;
}

/** Apart from the protocol, so that the console can switch a branch without AG-UI's packages. */
export const agUiExtras: Protocol<Message, unknown, Extras>["extras"] = {
  document: "ag-ui",
  are: (value): value is Extras => "state" in Object(value) && Array.isArray(Object(value).interrupts),
  // Interrupts and their answers belong to the messages that have just been displaced.
  afterSwitch: ({ state }) => ({ state, interrupts: [] }),
};
