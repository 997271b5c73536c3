import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The Chromium that `CHROMIUM_BIN` names, or the one on the PATH, with its own traffic turned off. */
export function launchChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM_BIN ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or set CHROMIUM_BIN to its path.");
  const off = ["gpu", "quic", "background-networking", "component-update", "sync"];
  // Without a UTF-8 locale, Chromium gives up the name of a download that is not ASCII.
  const env = { ...process.env, LC_ALL: "C.UTF-8" };
  return chromium.launch({ executablePath, env, args: off.map((feature) => `--disable-${feature}`) });
}
