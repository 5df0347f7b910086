// The pictures, and the site that the test has published in the project's folder `site`.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

async function inBothLooks(page, audit) {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 375, height: 700 });
  await audit();
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 1280, height: 800 });
  await audit();
}

export async function pictures({ page, audit, cleo }) {
  await page.goto("graph");
  await page.getByRole("link", { name: "Work to reconcile" }).press("Enter");
  await page.getByRole("heading", { name: "Around ADR-001" }).waitFor();
  await inBothLooks(page, audit);

  await page.goto("search");
  await page.getByRole("searchbox").fill("storage");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Storage" }).first().waitFor();
  await inBothLooks(page, audit);

  await page.goto("board");
  await page.getByLabel("Type").first().selectOption("bug");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByRole("heading", { name: "No tasks here" }).waitFor();
  cleo("add", "A leak", "--type", "bug");
  await page.getByRole("link", { name: "A leak" }).waitFor();
}

export async function published({ page, audit }) {
  const site = pathToFileURL("site/").href;
  const open = (name) => page.getByRole("link", { name }).first().click();

  // Only then has the desk's page stopped loading.
  await page.goto(`${site}graph.html`);
  page.on("request", (request) => assert.ok(request.url().startsWith(site), request.url()));

  await page.goto(`${site}index.html`);
  await inBothLooks(page, audit);

  await open("Search");
  await page.getByRole("searchbox").fill("nowhere");
  await page.getByText("No decision has all of these words").waitFor();
  await page.getByRole("searchbox").fill("CAFE crash");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=CAFE/);
  await page.getByText("1 decision", { exact: true }).waitFor();
  await inBothLooks(page, audit);

  await open("Café <img src=x onerror=alert(1)>");
  await page.getByText("We keep one file.").first().waitFor();
  await inBothLooks(page, audit);

  await page.goto(`${site}ADR-003.html`);
  await page.locator(".hljs-keyword").waitFor();
  for (const name of ["A diagram", "The plan"]) {
    await page.getByRole("img", { name }).evaluate((image) => image.decode());
  }
  assert.equal(await page.getByRole("heading", { name: "Diagram 1" }).count(), 1);
  assert.equal(await page.getByRole("link", { name: "not ours" }).count(), 0);
  await inBothLooks(page, audit);

  await page.goto(`${site}ADR-004.html`);
  await page.locator(".notice").getByText("Partly superseded").waitFor();

  await open("Graph");
  await page.getByRole("group", { name: "The chain of" }).waitFor();
  await inBothLooks(page, audit);
}
