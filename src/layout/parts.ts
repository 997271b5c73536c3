/**
 * What a session holds beside its record, each part with its prefix in the session. A part that is added here does not
 * compile until `sessions/parts.ts` says how it is copied, archived and swept.
 */
export const SESSION_PARTS = {
  history: "history/",
  state: "state/",
  attachments: "attachments/",
  notes: "notes/",
  shares: "shares/",
  /** The session's own workspace lies at its root, so it must come last. */
  files: "",
} as const;

export type PartName = keyof typeof SESSION_PARTS;

export const PART_NAMES = Object.keys(SESSION_PARTS) as PartName[];

/** The parts that hold logs. A state document is a log of one entry. */
export type LogKind = Extract<PartName, "history" | "state">;
