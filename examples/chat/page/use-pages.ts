import { pages } from "haversack/client";
import { type DependencyList, useEffect, useState } from "react";

/** Every page of a listing, read anew when one of `inputs` changes. */
export function usePages<Page extends { cursor?: string }>(
  read: (cursor?: string) => Promise<Page>,
  inputs: DependencyList,
): { all?: Page[]; error?: Error } {
  const [state, setState] = useState({});
  useEffect(() => {
    let isCurrent = true;
    async function gather(): Promise<object> {
      const all = [];
      for await (const page of pages(read)) all.push(page);
      return { all };
    }
    void gather()
      .catch((error: unknown) => ({ error }))
      .then((result) => isCurrent && setState(result));
    return () => {
      isCurrent = false;
    };
  }, inputs);
  return state;
}
