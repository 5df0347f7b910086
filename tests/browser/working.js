// Returning what is nearly right, and the desk's writes. See tests/cli/web_browser.rs.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { done, field, open, press, unfold } from "./steps.js";

export async function loops({ page, audit, cleo }) {
  await page.setViewportSize({ width: 375, height: 700 });
  await open(page, "Review T002");
  await unfold(page, "Send back");
  await field(page, "What must change").fill("Wrong message");
  await press(page, "Return it to its agent");
  await done(page, "Sent T002 back");
  cleo("verify", "T002");
  await open(page, "Review T002");
  await page.getByText("Sent back: Wrong message").waitFor();
  await press(page, "Approve T002");
  await done(page, "Approve T002");
  await page.reload();
  await done(page, "Approve T002");

  await open(page, "Review ADR-001");
  const accept = await page.getByRole("button", { name: "Accept ADR-001" }).boundingBox();
  assert.ok(accept.y < 700, "Accept is in sight on a phone");
  await unfold(page, "Reject");
  await press(page, "Continue");
  assert.doesNotMatch(await page.getByRole("alert").textContent(), /--reason/);
  await unfold(page, "Request changes");
  await field(page, "What must change").fill("Cover <b>backups");
  await audit();
  await press(page, "Return it to its author");
  await page.getByText("asked for changes: Cover <b>backups").waitFor();

  const { file } = JSON.parse(cleo("adr", "show", "ADR-001", "--json").stdout).result;
  const edit = (old, fresh) => writeFileSync(file, readFileSync(file, "utf8").replace(old, fresh));
  edit("We keep one file.", "We copy it nightly.");
  await page.getByText("Not yet").waitFor({ state: "detached" });
  await open(page, "Review ADR-001");
  await page.getByText("+We copy it nightly.").waitFor();
  await press(page, "Accept ADR-001");
  await page.getByRole("heading", { name: "Nothing waits for you" }).waitFor();

  edit("nightly", "hourly");
  await page.getByText("+We copy it hourly.").waitFor();
  await open(page, "Review ADR-001");
  await audit();
  await press(page, "Amend ADR-001");
  await done(page, "Amend ADR-001");
}

export async function work({ page, audit }) {
  await open(page, "Review all");
  await page.getByLabel("ADR-002 Choice 2").uncheck();
  await audit();
  await press(page, "Continue");
  await press(page, "Ratify these 2");
  await done(page, "Ratify 2 decisions");

  await open(page, "Settle them together");
  await page.getByLabel("ADR-006 Choice 6").uncheck();
  await page.getByLabel("Reject them", { exact: true }).check();
  await press(page, "Continue");
  await page.getByRole("alert").waitFor();
  await audit();
  await field(page, "Reason, if you reject them").fill("Overtaken");
  await press(page, "Continue");
  await press(page, "Reject these 2");
  await done(page, "Reject 2 imported proposals");

  await open(page, "Board");
  await unfold(page, "Add a task");
  await field(page, "Title").fill("Paint");
  await field(page, "Description").fill("One\nTwo");
  await field(page, "Parent").fill("T099");
  await press(page, "Add the task");
  await page.getByRole("alert").getByText("T099").waitFor();
  await audit();
  await field(page, "Parent").clear();
  await press(page, "Add the task");
  await done(page, "Added T001");

  await open(page, "Paint");
  await unfold(page, "Edit");
  await page.getByLabel("Priority").selectOption("high");
  await field(page, "Assignee").fill("sam");
  await press(page, "Save");
  await done(page, "Saved T001");
  await unfold(page, "Leave a note");
  await field(page, "Note").fill("Blue");
  await page.getByRole("button", { name: "Save the note" }).dblclick();
  await done(page, "Noted on T001");
  await unfold(page, "Block");
  await field(page, "What it waits for").fill("Rain");
  await press(page, "Block it");
  await unfold(page, "Unblock");
  await press(page, "Unblock it");
  await done(page, "Unblocked T001");

  await page.goto("memories/L001");
  await unfold(page, "Correct");
  await field(page, "What is true").fill("The tests need a fixed clock");
  await audit();
  await press(page, "Replace it");
  await open(page, "L002");
  await unfold(page, "Retire");
  await press(page, "Retire it");
  await done(page, "Retired L002");
}
