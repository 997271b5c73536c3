import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { HOUR, SECOND } from "../rig/time.ts";
import type { World } from "../rig/world.ts";
import { filesOf, prefixOf, textOf } from "./places.ts";

const LINK_MS = 5 * HOUR;

/**
 * The calls that store something. Each has a `target` key, and `request.text` if it stores text there. One that is held
 * to a life names, as `request.boundBy`, the operation after whose answer it is.
 */
export function writeCalls(world: World, replica: Replica, place: string, session: string) {
  const { random, scenario, time } = world;

  function writing(kind: string, at: string, key: string, request = {}) {
    const operation = begin(world, { kind, session: at, target: prefixOf(at) + key });
    operation.request = { text: textOf(operation.id), ...request };
    return operation;
  }

  function write(at = place, pin?, request = {}, path = random.pick(scenario.paths)) {
    const operation = writing("write", at, `files/${path}`, request);
    return send(world, operation, replica, () => filesOf(replica, at, pin).write(path, operation.request.text));
  }

  function append(pin?, request = {}, log = "main") {
    const operation = writing("append", session, `history/${log}/head.jsonl`, request);
    const history = replica.user.session(session, { pin }).history(log);
    return send(world, operation, replica, () => history.append([operation.request.text]));
  }

  function sign() {
    const operation = begin(world, { kind: "sign", session: place });
    const options = { kind: "upload", overwrite: true, expiresIn: LINK_MS / SECOND } as const;
    return send(world, operation, replica, () => filesOf(replica, place).link(random.pick(scenario.paths), options));
  }

  return {
    write: () => write(),
    append: (log?: string) => append(undefined, {}, log),
    sign,

    /** In parts, as a large file goes. */
    stream() {
      const operation = writing("stream", session, "files/large");
      const { uploads } = filesOf(replica, session);
      const bytes = toBytes(operation.request.text);
      return send(world, operation, replica, async () => {
        const id = await uploads.start("large");
        return uploads.complete("large", id, [await uploads.putPart("large", id, 1, bytes, bytes.length)]);
      });
    },

    makeDirectory() {
      const name = `d${world.operations.length}`;
      const operation = writing("makeDirectory", session, `files/${name}/`, { text: undefined });
      return send(world, operation, replica, () => filesOf(replica, session).createDirectory(name));
    },

    copy() {
      const name = `c${world.operations.length}`;
      const operation = writing("copy", session, `files/${name}`, { text: undefined });
      return send(world, operation, replica, () => filesOf(replica, session).copy(random.pick(scenario.paths), name));
    },

    edit() {
      const path = random.pick(scenario.paths);
      const operation = writing("edit", session, `files/${path}`);
      const edits = [{ append: operation.request.text }];
      return send(world, operation, replica, () => filesOf(replica, session).edit(path, edits));
    },

    /** A run's calls share a pin, which its first write fills. */
    async run() {
      const pin = {};
      let boundBy: number | undefined;
      for (let call = 0; call < 3 && replica.alive; call++) {
        const id = world.operations.length;
        const request = { boundBy, isPinned: true };
        const { outcome } = await (random.chance(0.5) ? write(session, pin, request) : append(pin, request));
        if (outcome === "ok") boundBy ??= id;
        await time.wait(random.between(0, 2 * scenario.thinkMs));
      }
    },

    /** Uses any link that has not expired, as its route does. */
    upload() {
      const links = world.operations.filter(
        ({ kind, attempts: [signed] }) => kind === "sign" && signed.value && time.now - signed.began < LINK_MS,
      );
      if (links.length === 0) return sign();
      const link = random.pick(links);
      const { allows } = JSON.parse(link.attempts[0].value.url);
      const pin = allows.life && { life: allows.life };
      return write(link.session, pin, { boundBy: link.id, isPinned: true }, allows.path);
    },

    /** Another tool puts a file in place. */
    async plant() {
      const operation = writing("plant", place, "files/planted");
      await send(world, operation, replica, () =>
        world.bucket.put(operation.target, toBytes(operation.request.text), OVERWRITE),
      );
    },
  };
}
