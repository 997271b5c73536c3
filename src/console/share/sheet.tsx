import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { MAIN_LOG, type Session, type Share } from "../../client/index.ts";
import { viewOf } from "../../wire/messages.ts";
import { gistOf } from "../message/fold.tsx";
import { Choice } from "../parts/choice.tsx";
import { ask } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { Age, entriesOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { copyLink } from "../parts/save.ts";
import { Sheet } from "../parts/sheet.tsx";
import { Failure, ListEnd } from "../parts/status.tsx";
import { address } from "../state/address.ts";
import { POLL_MS, refresh, usePaged, useQuery } from "../state/query.ts";
import { type Cut, requireUnchanged } from "../transcript/cut.ts";

const LIFETIMES = [
  ["", "When it is revoked"],
  ["3600", "In an hour"],
  ["86400", "In a day"],
  ["604800", "In a week"],
  ["2592000", "In 30 days"],
] as const;

function NewShare({ session, upTo }: { session: Session; upTo: string }): VNode {
  const { log } = address.get();
  const { raw } = session.history(log);
  async function readCut(): Promise<Cut | null> {
    const {
      first,
      entries: [line],
    } = await raw.read(upTo === "all" ? { last: 1 } : { from: Number(upTo) - 1, limit: 1 });
    return line === undefined ? null : { position: first, line };
  }
  const { data: cut, error: unread, retry } = useQuery(readCut, [], POLL_MS.files);
  const [files, setFiles] = useState(false);
  const [lifetime, setLifetime] = useState("");
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({});

  async function create(shown: Cut): Promise<void> {
    setState({ busy: true });
    try {
      await requireUnchanged(raw, shown);
      await session.share({ log, upTo: shown.position + 1, files, expiresIn: Number(lifetime) || undefined });
      setState({});
    } catch (error) {
      setState({ error });
    }
    refresh();
  }

  if (unread) return <Failure error={unread} retry={retry} />;
  if (!cut) return <p class="none">{cut === null && "There is no such entry to share."}</p>;
  return (
    <div class="panel">
      <p>
        Anyone who has the link can read the first {entriesOf(cut.position + 1)}, with their tool calls, reasoning and
        attachments. The last is #{cut.position}:
      </p>
      <blockquote class="typed">{gistOf(viewOf(JSON.parse(cut.line))?.text || cut.line)}</blockquote>
      <label class="choice">
        <input type="checkbox" checked={files} onChange={(event) => setFiles(event.currentTarget.checked)} />
        Also show the files, as they are whenever the link is opened
      </label>
      <footer>
        <Choice label="Link ends" value={lifetime} options={LIFETIMES} onChoose={setLifetime} />
        <button type="button" class="primary" disabled={busy} onClick={() => create(cut)}>
          Create link
        </button>
      </footer>
      {error !== undefined && <Failure error={error} />}
    </div>
  );
}

const scopeOf = ({ count, log, files }: Share): string =>
  `${entriesOf(count)}${log === MAIN_LOG ? "" : ` of the log “${log}”`}${files ? " and the files" : ""}`;

function ShareRow({ session, id, share }: { session: Session; id: string; share?: Share }): VNode {
  function askToRevoke(): void {
    const detail = `The link${share ? ` to ${scopeOf(share)}` : ""} stops working at once. This cannot be undone.`;
    ask({ title: "Revoke this link?", detail, verb: "Revoke", destroys: true, run: () => session.unshare(id) });
  }
  const copy = (url: string): Promise<void> =>
    announce("Copying…", () => copyLink(url, "Anyone who has it can open it."));
  return (
    <li class="panel">
      <footer class="labelled">
        <div>
          <strong>{share ? scopeOf(share) : "A share that cannot be read"}</strong>
          {share && (
            <small>
              Made <Age time={share.createdAt} /> ·{" "}
              {share.expiresAt ? `ends ${new Date(share.expiresAt).toLocaleString()}` : "lasts until it is revoked"}
            </small>
          )}
        </div>
        <div class="actions">
          {share && <Action icon="link" label="Copy link" onClick={() => copy(share.url)} />}
          <Action icon="trash" label="Revoke" onClick={askToRevoke} />
        </div>
      </footer>
      {share && (
        <input readOnly aria-label="Link" value={share.url} onFocus={(event) => event.currentTarget.select()} />
      )}
    </li>
  );
}

/** Makes a share of the first `upTo` entries, or of "all", and lists and revokes the session's shares. */
export function ShareSheet({ session, upTo }: { session: Session; upTo: string }): VNode {
  async function listShares(cursor?: string): Promise<{ rows: { id: string; share?: Share }[]; cursor?: string }> {
    const { shares, damaged = [], ...page } = await session.shares({ cursor });
    return { ...page, rows: [...shares.map((share) => ({ id: share.id, share })), ...damaged.map((id) => ({ id }))] };
  }
  const list = usePaged(listShares, "rows", [], POLL_MS.sessions);
  return (
    <Sheet label="Sharing" title="Share this conversation" facts="A read-only page that needs no sign-in">
      <div class="stack">
        <NewShare key={upTo} session={session} upTo={upTo} />
        <h2>Links</h2>
        {list.data?.length ? (
          <ul>
            {list.data.toReversed().map((row) => (
              <ShareRow key={row.id} session={session} {...row} />
            ))}
          </ul>
        ) : null}
        <ListEnd list={list} empty={<p class="none">This session is not shared.</p>} />
      </div>
    </Sheet>
  );
}
