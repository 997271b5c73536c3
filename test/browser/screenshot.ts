// Makes docs/console.png: npx node test/browser/screenshot.ts
import { createClient } from "../../src/client/index.ts";
import { tokenFor } from "../support/service.ts";
import { startWorker } from "../support/worker.ts";
import { launchChromium } from "./chromium.ts";
import { writeExample } from "./example.ts";

const [worker, browser] = await Promise.all([startWorker(), launchChromium()]);
try {
  const token = await tokenFor({ tenant: "local", user: "me" });
  const user = createClient({ url: worker.url, token });
  const session = await writeExample(user);
  await user.session(session).update({ patch: { pinned: true } });
  // The last reply is made again, as a chat adapter would store that.
  const log = user.session(session).history<object>();
  const { entries, version } = await log.read({ last: 3 });
  const again = entries.with(0, { ...entries[0], haversack: { files: ["reply"] } });
  await log.splice({ ifVersion: version, from: 8, keep: true, entries: again });
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  await page.goto(`${worker.url}/console#token=${token}&session=${session}`);
  for (const name of ["charts", "data", "drafts"]) await page.getByRole("button", { name, exact: true }).click();
  await page.getByText("Empty").waitFor();
  await page.getByAltText("Orders by month").waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "docs/console.png" });
} finally {
  await Promise.all([browser.close(), worker.stop()]);
}
