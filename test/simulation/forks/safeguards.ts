import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A fork needs a free id", ["fork-id-free", "false"]),
  without("A fresh fork clears an earlier attempt", ["fork-starts-clean", "({ fork, seen })"]),
  without("A cursor reaches only its own attempt", ["fork-own-attempt", "!fork"]),
  without("A fork takes one step at a time", ["fork-one-step", "({ fork, seen })"]),
  without("A failed fork removes only its own attempt", ["fork-discards-own", "true"]),
  without("Writers and the sweep leave an unfinished fork alone", ["fork-awaited", "false"]),
  without("A fork writes only once it has the lease", ["fork-needs-lease", "false"]),
  without("Each of a fork's writes checks the lease", ["fork-holds-lease", ""]),
  without("A fork outwaits an unanswered write", ["fork-outwaits", "false"]),
  without("A fork outwaits a claim in its target", ["fork-outwaits-claim", "found"]),
  without("A fork checks its source at the end", ["fork-source-stands", "({})"]),
  without("A source that is begun again is another one", ["copy-same-life", "<left>"]),
  without("A fork notices a file that has gone", ["fork-vanished", "false"]),
  without("A fork of several pages compares both sides", [
    "fork-compared",
    "!sawAllAtOnce || !(hasVanished || hasChanged)",
  ]),
  without("A comparing pass replaces an outdated copy", ["fork-outdated", "true"]),
  without("A zip fails when a listed file has gone", ["zip-vanished", "if (!object) return undefined;", "^"]),
  without("A zip of several pages is listed twice", ["zip-listed-twice", "true"]),
  without("A zip checks its session at the end", ["zip-source-stands", ""]),
];
