import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { ROOT, Sandbox, type Tooltrail } from "../support/sandbox.ts";

const sandbox = new Sandbox();
let browser: Browser;
let demo: Tooltrail;

beforeAll(async () => {
  browser = await launchChromium();
  demo = await sandbox.up({ args: ["--demo"] });
});
afterAll(() => Promise.all([browser?.close(), sandbox.close()]));

const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** A fresh profile, with all that it logs as an error or asks of another origin. */
async function openPage() {
  const context = await browser.newContext({ viewport: { width: 1400, height: 786 }, timezoneId: "UTC" });
  onTestFinished(() => context.close());
  const faults = [];
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (error) => faults.push(String(error.error())));
  await context.route(
    (url) => url.origin !== demo.url,
    (route) => {
      faults.push(`a request to ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  const screenshot = (name) =>
    page.screenshot({ path: join(ROOT, "test-results", name), animations: "disabled" });
  return { page, faults, screenshot };
}

test("the printed link leads to the refused call's chain and its rule", async () => {
  const { page, faults, screenshot } = await openPage();
  await page.goto(demo.signInUrl);
  const rows = page.locator("a[href^='/chain/']");
  await soon(() => rows.count()).toBe((await demo.api.calls({ method: "tools/call" })).length);
  expect(page.url()).not.toContain("code=");
  await page.getByText("Demo data").waitFor();
  const denied = page.getByRole("group", { name: "Outcome" }).getByRole("checkbox", { name: /Denied/ });
  await denied.waitFor();
  await screenshot("calls.png");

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
  await screenshot("chain.png");

  expect(faults).toEqual([]);
});

test("without the link, a chain's address shows the sign-in form and no call", async () => {
  const [{ chainId }] = await demo.api.calls({ tool: "delete_incident" });
  const { page, screenshot } = await openPage();
  await page.goto(`${demo.url}/chain/?id=${chainId}`);
  await page.getByRole("button", { name: "Sign in" }).waitFor();
  expect(await page.content()).not.toContain("delete_incident");
  await screenshot("sign-in.png");
});
