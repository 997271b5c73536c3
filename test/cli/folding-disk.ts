// Loaded before a command, this makes the disk below its working folder fold case and Unicode form, as macOS does.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join, relative, sep } from "node:path";

const { readdirSync, statSync } = fs;
const fold = (name: string) => name.normalize().toLowerCase();

function folded(path: unknown) {
  if (typeof path !== "string" || relative(".", path).startsWith("..")) return path;
  return relative(".", path)
    .split(sep)
    .reduce((folder, name) => {
      const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
      return join(folder, names.find((other) => fold(other) === fold(name)) ?? name);
    }, ".");
}

for (const [calls, names] of [
  [fs, ["lstatSync", "mkdirSync", "readdirSync", "renameSync", "createWriteStream"]],
  [fs.promises, ["lstat", "stat", "mkdir", "rename", "rm"]],
] as const) {
  for (const name of names) {
    const real = calls[name];
    calls[name] = (path, next, ...rest) => real(folded(path), folded(next), ...rest);
  }
}
syncBuiltinESMExports();
