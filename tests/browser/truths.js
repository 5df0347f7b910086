// The desk says only what is so. See tests/cli/web_browser.rs.

import assert from "node:assert/strict";
import { done, field, heading, open, press } from "./steps.js";

const words = (page) => page.locator("main").innerText();

export async function board({ page, cleo }) {
  await open(page, "Review T001");
  await page.getByText("frees T003", { exact: true }).waitFor();

  await open(page, "Agents");
  await heading(page, "cleo runs no agent now");
  assert.doesNotMatch(await words(page), /digger/);

  await page.goto("epics/T006");
  assert.match(await words(page), /0 of \d done/);
  assert.doesNotMatch(await words(page), /No open tasks/);
  await open(page, "Its board");
  await heading(page, "Board");
  assert.match(await words(page), /2 tasks/);

  await field(page, "Under").fill("nonsense");
  await press(page, "Filter");
  await page.getByRole("alert").waitFor();
  assert.equal(await field(page, "Under").inputValue(), "nonsense");

  await open(page, "Inbox");
  const dismiss = page.getByRole("button", { name: "Dismiss T005" });
  await dismiss.first().click();
  await done(page, "The request is withdrawn");
  assert.equal(await dismiss.count(), 1);

  cleo("send-back", "T001", "--reason", "Again");
  await dismiss.click();
  const empty = page.getByRole("heading", { name: "Nothing waits for you" });
  await empty.waitFor();

  // As a desk that was suspended at its terminal.
  await page.route("**/head", () => {});
  await page.evaluate(() => {
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = () => timeout(100);
  });
  await page.getByText("The desk does not answer").waitFor();
  assert.equal(await empty.isVisible(), false);
}

export async function paused({ page, url }) {
  await page.goto("decisions/ADR-002");
  assert.match(await words(page), /Was to replace/);
  assert.doesNotMatch(await words(page), /replaces ADR-001|Would replace/);

  const options = { javaScriptEnabled: false, viewport: { width: 375, height: 700 } };
  const phone = await page.context().browser().newPage(options);
  await phone.goto(url);
  assert.match(await words(phone), /it is paused until/);
  assert.equal(await phone.getByText("Approve", { exact: true }).count(), 0);

  await open(phone, "Review ADR-001");
  await phone.getByLabel("The rest, on").selectOption("");
  await press(phone, "Continue");
  assert.match(await phone.getByRole("alert").innerText(), /^choose what becomes of[^`-]*$/i);
  assert.equal(await phone.getByLabel("The rest, on").inputValue(), "");

  await phone.getByRole("radiogroup", { name: "T004" }).getByLabel("Drop").check();
  await press(phone, "Continue");
  const named = phone.locator("li", { hasText: /drop +T004.*to the end/ });
  assert.ok(await named.evaluate((it) => it.scrollWidth <= it.clientWidth), "it is cut off");
  await press(phone, "Reconcile ADR-001");
  await done(phone, "Reconcile");
}

export async function elsewhere({ page }) {
  await open(page, "Review platform:ADR-001");
  await page.getByText("Call the API").waitFor();
  await press(page, "Continue");
  await press(page, "Reconcile platform:ADR-001");
  await done(page, "Reconcile");
}
