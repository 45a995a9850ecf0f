import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { openPage, post, soon } from "./page.ts";

const sandbox = new Sandbox();
let browser: Browser;
let demo: Tooltrail;

beforeAll(async () => {
  browser = await launchChromium();
  demo = await sandbox.up({ args: ["--demo"] });
});
afterAll(() => Promise.all([browser?.close(), sandbox.close()]));

async function openAudit(section, { url, api } = demo) {
  const opened = await openPage(browser, url);
  await opened.page.goto(`${url}/audit/?section=${section}#code=${api.token}`);
  return { ...opened, dialog: opened.page.getByRole("dialog") };
}

test("the demo's trail verifies, also with a key and a checkpoint kept from before a rotation", async () => {
  const { page, dialog, faults, button, follow, inspect, download } = await openAudit("verification");
  await page.getByText("Not verified yet").waitFor();
  await inspect("verification-none");
  await button("Verify now").click();
  await page.getByText("The trail is intact").waitFor();
  const { verdict } = await demo.api.get("audit/verification");
  expect(verdict.shards[0].records).toBeGreaterThan(50);
  expect(await page.getByRole("definition").first().innerText()).toBe(String(verdict.shards[0].records));
  await inspect("verification");

  await follow("Ledger");
  const kept = sandbox.folder();
  const key = await download(button("Download the public key"), kept);
  const checkpoint = await download(button("Download the checkpoint of shard 0"), kept);
  await button("Rotate").click();
  await inspect("rotate");
  await button("Rotate the key").click();
  await page.getByRole("table", { name: "Rotations" }).waitFor();
  expect((await demo.api.get("audit/ledger")).handovers).toMatchObject([
    { from: readFileSync(key, "utf8").trim() },
  ]);
  await inspect("ledger");

  await follow("Verification");
  await button("Verify with my copies").click();
  await dialog.getByLabel("Public key").setInputFiles(key);
  await dialog.getByLabel("Checkpoints").setInputFiles(checkpoint);
  await inspect("verify-own");
  await button("Verify", dialog).click();
  await soon(() => page.getByRole("status").allInnerTexts()).toEqual([
    expect.stringMatching(/The trail is intact.*against your key/s),
  ]);
  expect(faults).toEqual([]);
});

test("completeness lists the demo's producers, and a retention period is set only once confirmed", async () => {
  const { page, dialog, faults, button, follow, inspect } = await openAudit("completeness");
  await page.getByText("Nothing is missing").waitFor();
  expect(await page.getByRole("table", { name: "Producers" }).innerText()).toContain("support-agent");
  await inspect("completeness");

  await follow("Retention");
  await page.getByText("Records are kept for ever").waitFor();
  await button("Change the period").click();
  await dialog.getByLabel("Days to keep").fill("90");
  await inspect("retention-change");
  await page.keyboard.press("Escape");
  expect(await demo.api.get("audit/retention")).toMatchObject({ days: null });
  await button("Change the period").click();
  await dialog.getByLabel("Days to keep").fill("90");
  await button("Set the period").click();
  await page.getByText("Records are kept for 90 days").waitFor();
  await page.getByText("Space taken by each UTC day").waitFor();
  await inspect("retention");
  expect(faults).toEqual([]);
});

test("a downloaded bundle verifies offline, and the list of calls exports what it shows", async () => {
  const { page, dialog, faults, button, inspect, download } = await openAudit("export");
  const folder = sandbox.folder();
  const key = await download(button("Download the public key"), folder);
  const bundle = await download(button("Download"), folder);
  expect(await sandbox.run(["verify", bundle, "--key", key])).toMatchObject({ status: 0 });
  await inspect("export");

  await page.getByLabel("Time range").selectOption("Custom range");
  await page.getByLabel("From", { exact: true }).fill("2020-01-01T00:00");
  const [request] = await Promise.all([
    page.waitForRequest(/v1\/export/),
    download(button("Download"), folder),
  ]);
  expect(new URL(request.url()).searchParams.get("from")).toBe("2020-01-01T00:00:00.000Z");

  await page.goto(`${demo.url}/?outcome=denied`);
  await button("Export").click();
  expect(await dialog.innerText()).toContain("Outcome: Denied");
  await inspect("export-calls");
  for (const format of [/^CSV/, /^JSON Lines/, /^OCSF/]) {
    await dialog.getByRole("radio", { name: format }).check();
    const text = readFileSync(await download(button("Download", dialog), folder), "utf8");
    expect(text).toContain("delete_incident");
    expect(text).not.toContain("subscribe_customer");
  }
  expect(faults).toEqual([]);
});

test("a hold keeps a person's records, and once it is released they are erased", async () => {
  const { page, dialog, faults, button, follow, inspect } = await openAudit("holds");
  const reason = `Case 12 <b>${"long-".repeat(30)}\u200b`;
  await page.getByText("No hold is in force").waitFor();
  await button("Place a hold").click();
  await dialog.getByLabel("Reason").fill(reason);
  await dialog.getByLabel("User id").fill("user-17");
  await dialog.getByLabel("From").fill("2020-01-01T00:00");
  await inspect("hold-place");
  await button("Place the hold").click();
  await soon(() => page.getByRole("table").innerText()).toMatch(/Case 12 <b>long-.*U\+200B.*user-17/s);
  await inspect("holds");

  async function preview() {
    await follow("Erasure");
    await page.getByLabel("User id or value").fill("user-17");
    await button("Preview").click();
  }
  await preview();
  await page.getByText(/A legal hold keeps \d+ matching records/).waitFor();

  await follow("Legal holds");
  await page.getByRole("button", { name: /^Release Case 12/ }).click();
  await inspect("hold-release");
  await button("Release the hold").click();
  await page.getByText("No hold is in force").waitFor();

  await preview();
  await button("Erase these records").waitFor();
  await inspect("erasure-preview");
  await button("Erase these records").click();
  await dialog.getByLabel("Reference").fill("Ticket 482");
  await inspect("erasure-confirm");
  expect(await demo.api.calls({ user: "user-17" })).not.toEqual([]);
  await dialog.getByRole("button", { name: /^Erase \d+ records$/ }).click();
  await soon(() => page.getByRole("table", { name: "Erasures" }).innerText()).toMatch(/Ticket 482.*Erased/s);
  expect(await demo.api.calls({ user: "user-17" })).toEqual([]);
  expect(await page.locator("main").innerText()).not.toContain("user-17");
  await inspect("erasure");

  await follow("Verification");
  await button("Verify now").click();
  const [{ records }] = (await demo.api.get("audit/erasures")).erasures;
  await soon(() => page.locator("main").innerText()).toMatch(
    new RegExp(`intact.*Erased\\s+${records}\\s`, "s"),
  );
  expect(faults).toEqual([]);
});

test("the verdict names a record that was deleted from the database", async () => {
  const first = await sandbox.up();
  for (const _ of [1, 2, 3]) await post(first.api, "audit/holds", { reason: "One more record" });
  await first.program.stop();
  const script = `const session = new (require("chdb").Session)(process.argv[1]);
    session.query("ALTER TABLE tooltrail.records DELETE WHERE index = 1 SETTINGS mutations_sync = 2");
    session.close();`;
  const database = join(first.home, "data/clickhouse");
  expect(await sandbox.start([process.execPath, "-e", script, database]).ended).toMatchObject({ status: 0 });

  const { page, faults, button, inspect } = await openAudit(
    "verification",
    await sandbox.up({ home: first.home }),
  );
  await button("Verify now").click();
  await page.getByText("The trail does not verify").waitFor();
  expect(await page.getByRole("status").innerText()).toContain("The first bad range is record 1 of shard 0");
  await inspect("verification-broken");
  expect(faults).toEqual([]);
});
