import { expect } from "vitest";
import { createHarness } from "../../src/agents/index.ts";
import { MAX_OUTPUT } from "../../src/agents/tools/output.ts";

const CUT = /\n\[Cut here\. To go on, repeat the call with (.*)\.\]$/;

/** One run, with ways to call its tools. */
export function desk(store, ids = {}, options = {}) {
  const harness = createHarness({ store, ...options });
  const run = harness.open({ tenant: "acme", user: "ann", session: "s1", ...ids });
  const call = (name, input = {}) => harness.tools.find((tool) => tool.name === name).call(run, input);

  async function outcome(isError, name, input) {
    const result = await call(name, input);
    expect(result).toMatchObject({ isError });
    expect(result.text.length).toBeLessThan(MAX_OUTPUT * 1.25);
    expect(result.text.isWellFormed()).toBe(true);
    return result.text;
  }
  const ok = (name, input = {}) => outcome(false, name, input);

  /** Every part of a result, got as a model would: by doing what each cut says. */
  async function parts(name, input = {}) {
    const text = await ok(name, input);
    const next = CUT.exec(text)?.[1];
    return next ? [text.replace(CUT, ""), ...(await parts(name, { ...input, ...JSON.parse(next) }))] : [text];
  }
  const fails = (name, input) => outcome(true, name, input);
  const stored = async (path) => (await run.session().files.read(path))?.text();
  return {
    run,
    harness,
    call,
    stored,
    ok,
    fails,
    parts,
    files: run.session().files,
    index: () => harness.instructions({ ...run }),
  };
}
