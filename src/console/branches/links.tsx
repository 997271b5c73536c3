import type { VNode } from "preact";
import type { Branch } from "../../client/index.ts";
import { Icon } from "../parts/icon.tsx";
import { entriesOf } from "../parts/measures.tsx";
import { hrefWith } from "../state/address.ts";

/** The branches that start at one position, oldest first. With `goesOn`, the entries that are shown count as one. */
export function BranchLinks({ branches, goesOn }: { branches: Branch[]; goesOn: boolean }): VNode {
  const inOrder = [
    ...branches.filter(({ newer }) => !newer),
    ...(goesOn ? [undefined] : []),
    ...branches.filter(({ newer }) => newer),
  ];
  return (
    <p class="chips branches">
      <Icon name="branch" />
      <span class="hint">Branches from #{branches[0]?.position}</span>
      {inOrder.map((branch, index) =>
        branch ? (
          <a key={branch.id} class="chip" href={hrefWith({ branch: branch.id })}>
            Branch {index + 1} <small>{entriesOf(branch.count)}</small>
          </a>
        ) : (
          <span key="shown" class="chip" aria-current="true">
            Branch {index + 1} <small>shown below</small>
          </span>
        ),
      )}
    </p>
  );
}
