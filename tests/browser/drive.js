// node drive.js SCENARIO URL CLEO
// Runs one scenario against a desk, in headless Chromium. It fails if the browser complains.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";
import * as pictures from "./pictures.js";
import * as reviewing from "./scenarios.js";
import * as truths from "./truths.js";
import * as working from "./working.js";

const [scenario, url, binary] = process.argv.slice(2);

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  // Chromium has no sandbox as root.
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic"],
});

try {
  const page = await browser.newPage({ baseURL: new URL(".", url).href });
  page.setDefaultTimeout(90_000);

  const complaints = [];
  page.on("console", (message) => {
    if (message.type() === "error") complaints.push(`${page.url()}: ${message.text()}`);
  });
  page.on("pageerror", (error) => complaints.push(`${page.url()}: ${error}`));
  page.on("dialog", (dialog) => {
    complaints.push(`${page.url()}: a script ran`);
    dialog.dismiss();
  });

  async function audit() {
    await page.waitForLoadState();
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() =>
      axe.run({ resultTypes: ["violations"], preload: false }),
    );
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") {
        complaints.push(`${page.url()}: ${id}: ${nodes[0].html}\n${nodes[0].failureSummary}`);
      }
    }
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) {
      complaints.push(`${page.url()}: wider than the window`);
    }
  }

  const cleo = (...words) => spawnSync(binary, words, { encoding: "utf8" });

  await page.goto(url);
  const scenarios = { ...pictures, ...reviewing, ...truths, ...working };
  await scenarios[scenario]({ page, audit, cleo, url });
  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
