import { type DynamicToolUIPart, getToolName, type ToolUIPart } from "ai";
import type { Thread } from "haversack/react";
import type { ReactNode } from "react";
import { Icon } from "./controls.tsx";

type Call = ToolUIPart | DynamicToolUIPart;

const STATES: Record<Call["state"], string> = {
  "input-streaming": "Working…",
  "input-available": "Working…",
  "approval-requested": "Needs your approval",
  "approval-responded": "Answered",
  "output-available": "Done",
  "output-error": "Failed",
  "output-denied": "Denied",
};

/** The harness's tools report a failure to the model as text. */
const FAILURE = /^Error \(|\[Exit code \d+\.\]$/;

const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

export function ToolCall({ thread, call }: { thread: Thread; call: Call }): ReactNode {
  const { command, file_name } = Object(call.input);
  const isShell = getToolName(call) === "bash";
  const output = call.errorText ?? (call.state === "output-available" ? textOf(call.output) : undefined);
  const state = call.state === "output-available" && FAILURE.test(output ?? "") ? "output-error" : call.state;
  const answer = (approved: boolean): unknown =>
    call.approval && thread.addToolApprovalResponse({ id: call.approval.id, approved });

  return (
    <details className={`tool ${state}`} open={isShell || state === "approval-requested"}>
      <summary>
        <Icon name={isShell ? "shell" : "file"} />
        <span className="name">
          {isShell ? "Shell" : getToolName(call).replace("file_access_", "").replaceAll("_", " ")}{" "}
          {typeof file_name === "string" && <code>{file_name}</code>}
        </span>
        <small>{STATES[state]}</small>
      </summary>
      <pre>{isShell ? `$ ${command ?? ""}` : textOf(call.input)}</pre>
      {output !== undefined && <pre className="output">{output}</pre>}
      {state === "approval-requested" && (
        <div className="buttons">
          <button type="button" disabled={thread.isBusy} onClick={() => answer(false)}>
            Deny
          </button>
          <button type="button" className="primary" disabled={thread.isBusy} onClick={() => answer(true)}>
            Approve
          </button>
        </div>
      )}
    </details>
  );
}
