import assert from "node:assert";
import { copyPathOf, parseReference, referencesIn } from "../../../src/contract/attachments.ts";
import { keyOf } from "../../../src/layout/keys.ts";
import { acknowledged } from "../rig/operation.ts";
import { covers, sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { SESSION } from "./calls.ts";

const ofKind = (world: World, ...kinds: string[]) => world.operations.filter(({ kind }) => kinds.includes(kind));
const pathOf = (reference: string) => parseReference(reference).path;
const contentKey = (session: string, path: string) => `${sessionPrefix(session)}attachments/${keyOf(path)}`;
const copyKey = (session: string, path: string) => sessionPrefix(session) + keyOf(copyPathOf(path));
const isContent = ({ lines }) => /^content-\d+\.$/.test(lines[0]);

/** The session and those of its forks that were acknowledged. */
const sessionsOf = (world: World) => [
  SESSION,
  ...ofKind(world, "fork").flatMap((fork) => (acknowledged(fork).length ? [fork.request.to] : [])),
];

/** The paths that a session's logs and branches name now. */
async function namedIn(world: World, id: string, logs = ["main", "other"]) {
  const session = world.replica().user.session(id);
  const lines = [];
  for (const history of logs.map((log) => session.history(log))) {
    lines.push((await history.read()).entries);
    for (const branch of await history.branches()) lines.push(await history.readBranch(branch.id));
  }
  return new Set(referencesIn(JSON.stringify(lines)).map(pathOf));
}

const heldIn = (world: World, session: string) =>
  [...world.witness.current.values()].filter((each) => each.key.startsWith(sessionPrefix(session)) && isContent(each));

/** What a message of a turn names is there, with the content that it was sent with. */
export async function checkNamedAreKept(world: World) {
  const [upload] = ofKind(world, "upload")[0].attempts;
  for (const session of sessionsOf(world)) {
    for (const path of await namedIn(world, session, ["main"])) {
      const key = contentKey(session, path);
      // An old upload that the sweep had taken before its turn looked is named as missing.
      const stood = world.witness.objects.filter((each) => each.key === contentKey(SESSION, path) && isContent(each));
      const turns = world.operations.filter(({ request }) => request?.names && pathOf(request.names) === path);
      if (turns.every(({ request }) => !stood.some((span) => covers(span, request.namedAt)))) {
        assert.equal(path, pathOf(upload.value.reference), `${key} was gone before its turn could name it.`);
        continue;
      }
      assert(isContent(world.witness.current.get(key) ?? { lines: [] }), `${key} is named, and lost or changed.`);
    }
  }
}

/** What an acknowledged erasure removed has left the bucket by its answer, unless something else may name it. */
export function checkErasedWithTheCall(world: World) {
  const shared = ofKind(world, "share").map(({ request }) => request.shares);
  const isUndisturbed = ofKind(world, "deleteSession").length === 0;
  for (const operation of isUndisturbed ? ofKind(world, "redact", "eraseBranch") : []) {
    for (const { until } of acknowledged(operation)) {
      for (const path of operation.request.erases.filter((each) => !shared.includes(each)).map(pathOf)) {
        const keys = [contentKey(SESSION, path), copyKey(SESSION, path)];
        const left = world.witness.objects.find((o) => keys.includes(o.key) && isContent(o) && covers(o, until));
        assert(!left, `${left?.key} outlasts ${operation.kind} ${operation.id}.`);
      }
    }
  }
}

export function checkChangedCopiesStay(world: World) {
  for (const operation of ofKind(world, "changeCopy").filter((each) => acknowledged(each).length)) {
    const { path } = operation.request;
    const [line] = path ? (world.witness.current.get(sessionPrefix(SESSION) + keyOf(path))?.lines ?? []) : ["work"];
    assert(line?.startsWith("work"), `The agent's own ${path} is lost.`);
  }
}

/** Nothing is held that nothing names. With `only`, that is asked of those references alone. */
export async function checkNothingLeft(world: World, only?: string[]) {
  for (const session of only ? [SESSION] : sessionsOf(world)) {
    const keysOf = (paths: string[]) => paths.flatMap((path) => [contentKey(session, path), copyKey(session, path)]);
    const allowed = keysOf([...(await namedIn(world, session))]);
    const isAsked = ({ key }) => !only || keysOf(only.map(pathOf)).includes(key);
    const left = heldIn(world, session).find((each) => isAsked(each) && !allowed.includes(each.key));
    assert(!left, `The sweep has left ${left?.key}, which nothing names.`);
  }
}

/** What redactions have removed or tried to, whether or not they lived to answer. */
export const redacted = (world: World) => ofKind(world, "redact").flatMap(({ request }) => request.erases ?? []);
