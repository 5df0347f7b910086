// Each begins on the inbox of the project that its test in tests/cli/web_browser.rs has made.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { heading, open, press } from "./steps.js";

/** Follows a link from the desk to another server on the same host. */
async function assertNeighbourLearnsNothing(page) {
  const [desk, seen] = [page.url(), []];
  const neighbour = createServer((request, response) => {
    const { cookie, referer } = request.headers;
    seen.push(cookie, referer?.startsWith(new URL(desk).origin));
    response.end("A neighbour");
  });
  await new Promise((listening) => neighbour.listen(0, "127.0.0.1", listening));
  await page.evaluate(
    (url) => location.assign(url),
    `http://127.0.0.1:${neighbour.address().port}/`,
  );
  await page.getByText("A neighbour").waitFor();
  await page.goto(desk);
  neighbour.close().closeAllConnections();
  assert.deepEqual(seen.filter(Boolean), []);
}

export async function decide({ page, audit }) {
  assert.equal(new URL(page.url()).search, "", "the token stays in the address");

  await assertNeighbourLearnsNothing(page);

  await page.getByRole("link", { name: "Review ADR-002" }).press("Enter");
  await page.getByRole("button", { name: "Accept ADR-002" }).press("Enter");
  await heading(page, "Nothing waits for you");
  await audit();

  await open(page, "Decisions");
  await open(page, "ADR-001 Keep one file");
  await page.getByText("Supersede…").click();
  await page.getByLabel("Successor").selectOption("ADR-002");
  await audit();
  await press(page, "Continue");
  await page.getByText("flagged and paused").waitFor();
  await audit();
  await press(page, "Supersede ADR-001");

  await open(page, "Review ADR-001");
  await page.getByRole("radiogroup", { name: "T003" }).getByLabel("Drop").check();
  await audit();
  await press(page, "Continue");
  await press(page, "Reconcile ADR-001");
  await heading(page, "Nothing waits for you");
}

export async function tour({ page, audit }) {
  const linked = await page
    .locator("header nav a, main a.button")
    .evaluateAll((links) => links.map((link) => link.pathname));
  assert.equal(linked.length, 11, "nine sections, a proposal and verified work");

  const records = ["tasks/T005", "epics/T001", "specs/SPEC-001", "research/M002"];
  for (const path of [...linked, ...records]) {
    assert.equal((await page.goto(path)).status(), 200, path);
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1280, height: 800 });
    await audit();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 375, height: 700 });
    await audit();
  }
}

export async function follow({ page, cleo }) {
  const stale = page.getByText("This has changed since you opened it");

  await page.evaluate(() => document.body.classList.add("never-reloaded"));
  cleo("policy", "set", "approval", "signed");
  await page.locator(".never-reloaded").getByText("cleo policy set approval signed").waitFor();
  assert.equal(await page.locator("#waiting").textContent(), "2");

  await page.goto("decisions/ADR-001");
  await page.getByText("Deprecate…").click();
  await page.getByLabel("Reason").fill("Half a thought");
  cleo("add", "One more", "--parent", "T001");
  await stale.waitFor();
  assert.equal(await page.getByLabel("Reason").inputValue(), "Half a thought");

  await page.goto("decisions/ADR-002");
  const { file } = JSON.parse(cleo("adr", "show", "ADR-002", "--json").stdout).result;
  writeFileSync(file, readFileSync(file, "utf8").replace("We keep one file.", "We keep none."));
  await stale.waitFor();
  assert.equal(await page.getByText("We keep none.").count(), 0);
  await press(page, "Reload");
  await page.getByText("We keep none.").first().waitFor();
}
