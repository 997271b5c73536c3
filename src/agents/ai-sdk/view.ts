import type { UIMessage } from "ai";
import type { Branch } from "../../contract/history.ts";
import { alternativesAt } from "../runs/thread/branches.ts";
import { nameOf } from "../runs/thread/lines.ts";
import type { Settled } from "../runs/thread/settle.ts";
import type { FilesLeft } from "../runs/thread/values.ts";
import { filesLeftBy, labelsOf } from "../runs/undo/moves.ts";

/** What a page can offer beside a message. */
export interface MessageMarks {
  id: string;
  /** The ids of this message and of its alternatives, oldest first, as `branches` gives them. */
  alternatives: string[];
  /** Whether `changes` has anything to look up for it. */
  changedFiles: boolean;
}

/** All that a page shows of a thread, as of one moment. */
export interface ThreadView<Message extends UIMessage = UIMessage> {
  messages: Message[];
  /** Only for those of `messages` that have alternatives or changed files. */
  marks: MessageMarks[];
  /** Whether the thread has messages before these. */
  hasEarlier: boolean;
  /** Whether a reply is being made. It comes from `resume`. */
  running: boolean;
  /** The first message of each branch that goes on from the thread's end, latest rewind first. `switchBranch` takes it. */
  rewound: string[];
  /** The files that did not follow the last edit, regeneration, rewind or switch, if any. */
  files?: FilesLeft;
}

/** `thread` was read with its branches, and `messages` are a page of it. */
export function viewOf(thread: Settled<UIMessage, unknown, never>, messages: UIMessage[]): ThreadView {
  const { entries, first, positions } = thread;
  const start = messages[0] ? thread.messages.indexOf(messages[0]) : 0;
  const branchesAt = (position: number): Branch[] =>
    thread.branches.filter((branch) => branch.parent === undefined && branch.position === position);
  const marks = messages.map(({ id }, index): MessageMarks => {
    const position = positions[start + index] as number;
    const alternatives = alternativesAt([id], branchesAt(position));
    return { id, alternatives, changedFiles: labelsOf([entries[position - first]]).length > 0 };
  });
  const running = Boolean(thread.lease || thread.oldRun);
  const ahead = running ? [] : branchesAt(first + entries.length);
  return {
    messages,
    marks: marks.filter(({ alternatives, changedFiles }) => alternatives.length > 1 || changedFiles),
    hasEarlier: start > 0 || first > 0,
    running,
    rewound: ahead.toSorted((one, other) => Date.parse(other.keptAt) - Date.parse(one.keptAt)).map(nameOf),
    ...filesLeftBy(thread.moves),
  };
}
