import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { unstable_getVarsForDev, unstable_readConfig } from "wrangler";
import { useFolder } from "./run.ts";

const { at, write } = useFolder();

test("wrangler dev hands the Worker every setting in .dev.vars", () => {
  const names = ["HAVERSACK_SECRET", "HAVERSACK_PREVIOUS_SECRET", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
  write({
    "wrangler.toml": readFileSync(new URL("../../wrangler.toml", import.meta.url), "utf8"),
    ".dev.vars": names.map((name) => `${name}=x\n`).join(""),
  });
  const { configPath, vars, secrets } = unstable_readConfig({ config: at("wrangler.toml") });
  expect(Object.keys(unstable_getVarsForDev(configPath, undefined, vars, undefined, true, secrets))).toEqual(names);
});
