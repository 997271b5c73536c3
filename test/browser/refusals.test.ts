import { expect, test } from "vitest";
import { createRemoteStore } from "../../src/client/index.ts";
import { answer, button, said, textOf, upload, useConsole } from "./site.ts";

const visit = useConsole();

/** A session, open, and an operator's handle on its tenant. */
async function governed() {
  const site = await visit();
  const { url, user, tokenWith } = site;
  const session = user.session("s");
  await session.history().append([said("Hello")]);
  await site.open({ session: "s" });
  await site.page.getByText("Hello").waitFor();
  const store = createRemoteStore({ url, token: () => "", adminToken: () => tokenWith({ scopes: ["admin"] }) });
  return { ...site, session, tenant: store.tenant("own") };
}

test("a full quota is given as the reason, and the upload can be tried again once there is room", async () => {
  const { page, tenant, session } = await governed();
  await tenant.setPolicy({ quotaBytes: 0 });
  await upload(page, { "a.txt": "new" });
  await page.locator(".toast", { hasText: "a.txt" }).getByText("storage quota").waitFor();
  await button(page, "Fork").click();
  await answer(page, "Fork");
  await page.getByRole("dialog").getByText("storage quota").waitFor();
  await answer(page, "Cancel");
  await tenant.setPolicy({ quotaBytes: null });
  await button(page, "Try again").click();
  await expect.poll(() => textOf(session.files, "a.txt")).toBe("new");
});

test("a revoked token hides the page and says why", async () => {
  const { page, tenant } = await governed();
  await tenant.revoke({ user: "ann" });
  await page.locator(".sign-in").getByText("revoked").waitFor();
  expect(await page.getByText("Hello").isVisible()).toBe(false);
  await page.getByLabel("Token").waitFor();
});
