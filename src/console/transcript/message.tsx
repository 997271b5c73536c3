import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { type MessageView, textOfValue } from "../../contract/messages.ts";
import { Action } from "../parts/icon.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Plain } from "../text/plain.tsx";
import { Fold } from "./fold.tsx";
import type { Exchange, Row } from "./rows.ts";

function ToolUse({ call, result, startsOpen }: Exchange & { startsOpen: boolean }): VNode {
  const input = useMemo(() => call && textOfValue(call.input), [call]);
  const output = useMemo(() => result && textOfValue(result.output), [result]);
  return (
    <Fold
      label={call?.name ?? "Result"}
      gist={input ?? output ?? ""}
      note={result ? "" : "no result"}
      {...{ startsOpen }}
    >
      {call && <h3>Input</h3>}
      {call && <Plain text={input || "(none)"} />}
      {result && <h3>Result</h3>}
      {result && <Plain text={output || "(empty)"} />}
    </Fold>
  );
}

interface ContentProps {
  view: MessageView;
  exchanges: Exchange[];
  workspace: Workspace;
  startsOpen: boolean;
}

function Content({ view: { role, text, reasoning }, exchanges, workspace, startsOpen }: ContentProps): VNode {
  const home = { workspace, path: "" };
  const said = text && <Markdown text={text} home={home} />;
  return (
    <>
      {reasoning !== undefined && (
        <Fold label="Reasoning" gist={reasoning || "encrypted"} startsOpen={startsOpen}>
          <Markdown text={reasoning} home={home} />
        </Fold>
      )}
      {said && role === "system" ? (
        <Fold gist={text} startsOpen={startsOpen}>
          {said}
        </Fold>
      ) : (
        said
      )}
      {exchanges.map((exchange, index) => (
        <ToolUse key={index} {...exchange} startsOpen={startsOpen} />
      ))}
    </>
  );
}

interface MessageProps {
  row: Row;
  workspace: Workspace;
  at?: number;
  onFork?: (entries: number) => void;
}

export function Message({ row: { entry, exchanges, folded }, workspace, at, onFork }: MessageProps): VNode {
  const [isRaw, setRaw] = useState(false);
  const { position, line } = entry;
  const entries = [entry, ...folded];
  const isMarked = entries.some((held) => held.position === at);
  // A message that shows nothing may hold something in a shape that is not known here.
  const view = entry.view?.text || entry.view?.reasoning !== undefined || exchanges.length ? entry.view : null;
  const forkHere = (): void => onFork?.((folded.at(-1) ?? entry).position + 1);
  return (
    <article class={`message ${view?.role ?? "other"}`} aria-current={isMarked} data-position={position}>
      <header>
        {view && <span class="role">{view.role}</span>}
        <span class="position">#{position}</span>
        <div class="actions">
          {view && <Action icon="braces" label="Show JSON" pressed={isRaw} onClick={() => setRaw(!isRaw)} />}
          {onFork && <Action icon="fork" label="Fork from here" onClick={forkHere} />}
        </div>
      </header>
      <div class="content">
        {!view && (
          <Fold gist={line} startsOpen={isMarked}>
            <Plain text={line} />
          </Fold>
        )}
        {view && !isRaw && <Content {...{ view, exchanges, workspace }} startsOpen={isMarked} />}
        {isRaw && entries.map((held) => <Plain key={held.position} text={held.line} />)}
      </div>
    </article>
  );
}
