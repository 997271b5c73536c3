import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import createClient from "openapi-fetch";
import generate, { astToString } from "openapi-typescript";
import { expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { listen } from "../../../support/serve.ts";
import { service, tokenFor } from "../../../support/service.ts";
import { tour } from "./tour.ts";

const { app, ask } = service();
const document = await (await ask("GET", "/openapi.json")).json();

it("a host's code compiles against the types that openapi-typescript generates", async () => {
  const folder = mkdtempSync(join(import.meta.dirname, "../../node_modules/.generated-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "generated.ts"), astToString(await generate(structuredClone(document))));
  copyFileSync(join(import.meta.dirname, "tour.ts"), join(folder, "tour.ts"));
  writeFileSync(join(folder, "tsconfig.json"), '{"extends":"../../tsconfig.json","include":[],"files":["tour.ts"]}');
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  const compiled = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", folder], { encoding: "utf8" });
  expect(compiled).toMatchObject({ stdout: "", status: 0 });
});

function validatorOf(schema) {
  const whole = JSON.stringify({ ...schema, $defs: document.components.schemas });
  return z.fromJSONSchema(JSON.parse(whole.replaceAll("#/components/schemas/", "#/$defs/")));
}

it("that code runs against the service, whose answers are as the document says", async () => {
  const { url, stop } = await listen(app.fetch);
  onTestFinished(stop);
  const api = createClient({ baseUrl: url, headers: { Authorization: `Bearer ${await tokenFor()}` } });
  api.use({
    async onResponse({ request, response, schemaPath }) {
      const { responses } = document.paths[schemaPath][request.method.toLowerCase()];
      const { headers, content } = response.ok ? responses[response.status] : document.components.responses.Problem;
      const sent = [...response.headers.keys()].filter((name) => /^(haversack-|etag|content-(range|disp))/.test(name));
      const declared = Object.keys(headers).map((name) => name.toLowerCase());
      expect(declared, schemaPath).toEqual(expect.arrayContaining(sent));
      const type = response.headers.get("Content-Type");
      if (/[/+]json$/.test(type)) validatorOf(content[type].schema).parse(await response.clone().json());
    },
  });
  await tour(api);
});
