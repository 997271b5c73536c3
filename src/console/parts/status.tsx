import type { VNode } from "preact";
import { messageOf } from "../../contract/errors.ts";
import type { Paged } from "../state/query.ts";
import { Icon, type IconName } from "./icon.tsx";

export const Loading = (): VNode => <div class="loading" role="status" aria-label="Loading" />;

export function Empty({ icon, title, hint }: { icon: IconName; title: string; hint?: string }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {hint && <p>{hint}</p>}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): VNode {
  return (
    <p class="failure" role="alert">
      <span>{messageOf(error)}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  );
}

/** What ends a list: that it failed, is loading, has more, or is `empty`. */
export function ListEnd({ list, empty = null }: { list: Paged<unknown>; empty?: VNode | null }): VNode | null {
  if (list.error) return <Failure error={list.error} retry={list.retry} />;
  if (list.loading) return <Loading />;
  if (!list.more) return list.data?.length ? null : empty;
  return (
    <button type="button" class="more" data-item onClick={list.more}>
      {list.data?.length ? "Show more" : "Nothing so far. Look further"}
    </button>
  );
}
