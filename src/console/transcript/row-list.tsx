import { Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Branch } from "../../client/index.ts";
import { BranchLinks } from "../branches/links.tsx";
import { Message, type RowSettings } from "../message/message.tsx";
import { rowsOf } from "./rows.ts";
import { endOf, type Span } from "./span.ts";

/** A span's rows, and between them the branches that part from it there. */
export function RowList({
  span,
  branches = [],
  ...settings
}: RowSettings & { span: Span; branches?: Branch[] }): VNode {
  const holdsEnd = endOf(span) === span.count;
  const rows = useMemo(() => rowsOf(span.entries, holdsEnd), [span.entries, holdsEnd]);
  const linksBetween = (after: number, upTo: number): VNode[] =>
    [...new Set(branches.map(({ position }) => position))]
      .filter((position) => position > after && position <= upTo)
      .map((at) => (
        <BranchLinks key={at} branches={branches.filter(({ position }) => position === at)} goesOn={at < span.count} />
      ));
  const positionOf = (index: number): number => rows[index]?.entry.position ?? span.first - 1;
  return (
    <>
      {rows.map((row, index) => (
        <Fragment key={row.entry.position}>
          {linksBetween(positionOf(index - 1), positionOf(index))}
          <Message row={row} {...settings} />
        </Fragment>
      ))}
      {linksBetween(positionOf(rows.length - 1), endOf(span))}
    </>
  );
}
