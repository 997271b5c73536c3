import { HaversackError } from "../../contract/errors.ts";

const QUOTED = /^(["'`])([^"'`]*)\1$/;

/** The home or working directory, as shells spell them. */
const HOME = /^(?:~|\$(?:HOME|PWD)|\$\{(?:HOME|PWD)\}|%USERPROFILE%)(?=$|[/\\])/;

/** Another user's home, or a URL. */
const ELSEWHERE = /^(?:~[a-z_][\w-]*\/|[a-z][a-z\d+.-]*:\/\/)/i;

/** The directories that a shell has beside the workspace. */
const SHELL_ONLY = /^\/(?:mnt|tmp|dev)(?=$|\/)/;

function refuse(given: string, fault: string): never {
  throw new HaversackError("invalid_path", `The path ${JSON.stringify(given.slice(0, 200))} ${fault}.`);
}

/** A path or a glob that starts at the home directory starts at the workspace's root. `root` is where a shell shows that. */
export function fromRoot(given: string, root?: string): string {
  if (ELSEWHERE.test(given)) refuse(given, "is outside the workspace");
  if (root === undefined) return given.replace(HOME, "");
  if (SHELL_ONLY.test(given)) refuse(given, "is outside the workspace, where only the shell can reach it");
  return `${given}/`.startsWith(`${root}/`) ? given.slice(root.length) : given.replace(HOME, "");
}

/** A path as a shell would take it: without the quotes around it, or the backslash before a space. */
export const unspelt = (given: string, root?: string): string =>
  fromRoot(given.replace(QUOTED, "$2").replace(/\\(?=[ '()&])/g, ""), root);

/** A stored path, written so that `unspelt` leaves it alone. */
export const spelt = (path: string): string =>
  QUOTED.test(path) || HOME.test(path) || ELSEWHERE.test(path) ? `./${path}` : path;
