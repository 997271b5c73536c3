import { describe, expect, test } from "vitest";
import { quota } from "../../src/cli/values.ts";
import { jsonLines, PATIENTLY, useFolder } from "./run.ts";

test("a quota is read as people write it, or refused", () => {
  const read = ["0", "1500", "2kB", "10 GB", "1.5gib", "None"].map(quota);
  expect(read).toEqual([0, 1500, 2000, 1e10, 1.5 * 2 ** 30, "none"]);
  for (const text of ["", "-1", "1,5GB", "1.000", "10G", "GB", "99999999TB"]) expect(() => quota(text), text).toThrow();
});

describe.each(["on the folder", "through its server"])("an operator, %s", (way) => {
  const { run, serve, write } = useFolder();
  const AS_ANN = "--tenant acme --user ann";

  test("lists, measures, limits, suspends, revokes and erases, and is logged", {
    timeout: 4 * PATIENTLY.timeout,
  }, async () => {
    const server = await serve();
    if (way === "on the folder") await server.stop();
    const logged = [];
    async function operate(line: string) {
      const ended = await run(`${line} --json --by olga`);
      logged.push(...jsonLines(ended.stderr).filter(({ action }) => action));
      return ended;
    }
    write({ "a.md": "x".repeat(5000) });
    await run(`put chat a.md ${AS_ANN}`);
    expect((await run("tenants")).stdout).toBe("acme\n");
    expect((await run("usage --tenant acme")).stdout).toMatch(/^5\.\d kB in \d objects, as of 20/);
    expect((await operate("usage --tenant acme --user bob --exact")).json()).toEqual([{ bytes: 0, objects: 0 }]);

    expect((await operate("erase --tenant acme --yes --if-suspended")).stderr).toContain("not suspended");
    expect((await operate("policy --tenant acme --quota 2GB --suspend")).json()).toMatchObject([
      { quotaBytes: 2e9, suspended: true },
    ]);
    expect(await run(`put chat a.md b.md ${AS_ANN}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("suspended"),
    });
    await operate("revoke --tenant acme --user ann");
    expect((await run(`policy ${AS_ANN}`)).stdout).toMatch(
      /^quota 2.0 GB; suspended; this user's from before .* 1 user revoked/,
    );
    await operate("revoke --tenant acme --user ann --lift");

    const env = { HAVERSACK_TENANT: "acme" };
    expect([(await run("erase --yes", { env })).code, (await run("erase --tenant acme")).code]).toEqual([2, 2]);
    await operate("erase --tenant acme --yes --if-suspended");
    expect((await run("tenants")).stdout).toBe("");
    expect((await operate("policy --tenant acme --delete")).json()).toEqual([
      { overQuota: false, suspended: false, revokedUsers: 0 },
    ]);

    const ended = await server.stop();
    logged.push(...jsonLines(ended.stdout + ended.stderr).filter(({ action }) => action));
    expect(
      logged.map(({ tenant, action }) => `${action.by} ${action.name} ${tenant} ${action.user ?? ""}`.trim()),
    ).toEqual([
      "olga setPolicy acme",
      "olga revoke acme ann",
      "olga unrevoke acme ann",
      "olga erase acme",
      "olga deletePolicy acme",
    ]);
  });
});
