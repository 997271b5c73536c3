import type { Message, Protocol } from "../runs/protocol.ts";
import type { Extras } from "./protocol.ts";

/** Apart from the protocol, so that the console can switch a branch without AG-UI's packages. */
export const agUiExtras: Protocol<Message, unknown, Extras>["extras"] = {
  document: "ag-ui",
  are: (value): value is Extras => "state" in Object(value) && Array.isArray(Object(value).interrupts),
  // Interrupts and their answers belong to the messages that have just been displaced.
  afterSwitch: ({ state }) => ({ state, interrupts: [] }),
};
