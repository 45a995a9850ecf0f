import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { openPage, soon } from "./page.ts";

const sandbox = new Sandbox();
let browser: Browser;
let demo: Tooltrail;

beforeAll(async () => {
  browser = await launchChromium();
  demo = await sandbox.up({ args: ["--demo"] });
});
afterAll(() => Promise.all([browser?.close(), sandbox.close()]));

test("the printed link leads to the refused call's chain and its rule", async () => {
  const { page, faults, inspect, screenshot } = await openPage(browser, demo.url);
  await page.goto(demo.signInUrl);
  const rows = page.locator("a[href^='/chain/']");
  await soon(() => rows.count()).toBe((await demo.api.calls({ method: "tools/call" })).length);
  expect(page.url()).not.toContain("code=");
  await page.getByText("Demo data").waitFor();
  expect(await rows.filter({ hasText: "server: Cancelled" }).innerText()).toContain("Timeout");
  const denied = page.getByRole("group", { name: "Outcome" }).getByRole("checkbox", { name: /Denied/ });
  await denied.waitFor();
  await inspect("calls");

  await denied.click();
  await soon(() => rows.allInnerTexts()).toEqual(
    ["delete_incident", "get_incident", "refund_charge", "create_refund"].map((tool) =>
      expect.stringContaining(tool),
    ),
  );
  await screenshot("calls-denied.png");

  await rows.filter({ hasText: "delete_incident" }).click();
  const details = page.getByRole("complementary", { name: "Details" });
  for (const text of ["delete_incident", "agents-never-delete", "support-agent", "user-17", "INC-1042"])
    await soon(() => details.innerText()).toContain(text);
  expect(await page.locator("body").innerText()).not.toContain("@example.com");

  const hops = await page.getByRole("treeitem").allInnerTexts();
  for (const name of [
    "Resolve a double charge",
    "read_text_file",
    "SELECT incidents",
    "create_refund",
    "POST",
  ])
    expect(hops.join("\n")).toContain(name);
  expect(await page.getByRole("treeitem", { selected: true }).innerText()).toContain("agents-never-delete");
  await page.mouse.move(0, 0);
  await inspect("chain");

  expect(faults).toEqual([]);
});

test("without the link, a chain's address shows the sign-in form and no call", async () => {
  const [{ chainId }] = await demo.api.calls({ tool: "delete_incident" });
  const { page, faults, inspect } = await openPage(browser, demo.url);
  await page.goto(`${demo.url}/chain/?id=${chainId}`);
  await page.getByRole("button", { name: "Sign in" }).waitFor();
  expect(await page.content()).not.toContain("delete_incident");
  await inspect("sign-in");
  expect(faults).toEqual([expect.stringContaining("401")]);
});
