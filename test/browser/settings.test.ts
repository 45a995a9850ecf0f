import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectTo } from "../e2e/fixtures/connect.ts";
import { Api } from "../support/api.ts";
import { launchChromium } from "../support/chromium.ts";
import { Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { openPage, post, soon } from "./page.ts";

const LONG_NAME = `billing-${"europe-west-".repeat(7)}1`;

const sandbox = new Sandbox();
let browser: Browser;
let demo: Tooltrail;

beforeAll(async () => {
  browser = await launchChromium();
  demo = await sandbox.up({ args: ["--demo"] });
});
afterAll(() => Promise.all([browser?.close(), sandbox.close()]));

async function openAs(token, path) {
  const opened = await openPage(browser, demo.url);
  await opened.page.goto(`${demo.url}${path}#code=${token}`);
  return { ...opened, dialog: opened.page.getByRole("dialog") };
}

/** The variables that the dialog's lines set. */
async function settingsIn(dialog) {
  const lines = await dialog.locator("pre").innerText();
  return Object.fromEntries([...lines.matchAll(/^export (\w+)=(\S+)$/gm)].map((match) => match.slice(1)));
}

test("a new workspace's key sends to it alone, until it is revoked", async () => {
  const workspace = "payments-europe-production-0001";
  const { page, dialog, faults, button, follow, inspect } = await openAs(
    demo.api.token,
    "/settings/?section=workspaces",
  );
  await button("Create a workspace").click();
  await dialog.getByLabel("Name").fill(workspace);
  await button("Create the workspace").click();
  await page.getByRole("link", { name: `Open ${workspace}` }).waitFor();
  await inspect("workspaces");
  await page.getByRole("combobox", { name: "Workspace" }).selectOption(workspace);

  await page.getByText("This workspace has no ingest key").waitFor();
  await button("Create a key").click();
  await dialog.getByLabel("Name").fill(LONG_NAME);
  await dialog.getByLabel("Expires").selectOption("In 30 days");
  await button("Create the key").click();
  const env = await settingsIn(dialog);
  await inspect("key-secret");
  await button("Done").click();
  await soon(() => page.content()).not.toContain(env.TOOLTRAIL_INGEST_KEY);
  await inspect("keys");

  const billing = await connectTo("billing.js", { env: { ...env, TOOLTRAIL_HOME: sandbox.folder() } });
  await billing.call("get_invoice", { invoiceId: "inv-1" });
  await follow("Calls");
  const rows = page.locator("a[href^='/chain/']");
  await soon(() => rows.allInnerTexts()).toEqual([expect.stringContaining("get_invoice")]);
  await billing.close();
  await rows.click();
  await soon(() => page.getByRole("complementary", { name: "Details" }).innerText()).toContain("inv-1");
  expect(await demo.api.calls({ tool: "get_invoice" })).toEqual([]);

  const sendStatus = async () => {
    const headers = {
      authorization: `Bearer ${env.TOOLTRAIL_INGEST_KEY}`,
      "content-type": "application/json",
    };
    return (await fetch(`${demo.url}/v1/logs`, { method: "POST", headers, body: "{}" })).status;
  };
  await follow("Settings");
  await button(`Revoke ${LONG_NAME}`).click();
  await inspect("key-revoke");
  expect(await sendStatus()).toBe(200);
  await button("Revoke the key").click();
  await page.getByText("Revoked").waitFor();
  expect(await sendStatus()).toBe(401);
  expect(faults).toEqual([]);
});

test("a viewer's token gets the calls, and is told that payloads are not theirs to see", async () => {
  const admin = await openAs(demo.api.token, "/settings/?section=tokens");
  await admin.button("Create a token").click();
  await admin.dialog.getByLabel("Name").fill(LONG_NAME);
  await admin.inspect("token-create");
  await admin.button("Create the token").click();
  const { TOOLTRAIL_URL, TOOLTRAIL_TOKEN } = await settingsIn(admin.dialog);
  await admin.button("Done").click();
  await admin.inspect("tokens");
  const [call] = await new Api(TOOLTRAIL_URL, TOOLTRAIL_TOKEN).calls({ tool: "delete_incident" });

  const { page, faults, inspect } = await openAs(
    TOOLTRAIL_TOKEN,
    `/chain/?id=${call.chainId}&call=${call.id}`,
  );
  const details = page.getByRole("complementary", { name: "Details" });
  await soon(() => details.innerText()).toMatch(/agents-never-delete.*not yours to see/s);
  expect(await page.content()).not.toContain("INC-1042");
  expect(await page.getByRole("navigation", { name: "Pages" }).getByRole("link").allInnerTexts()).toEqual([
    "Calls",
  ]);
  await inspect("chain-viewer");
  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByText("Viewer in demo").waitFor();
  await inspect("account");

  await page.goto(demo.url);
  await page.getByRole("searchbox").waitFor();
  expect(await page.getByRole("button", { name: "Export" }).count()).toBe(0);
  await page.goto(`${demo.url}/audit/`);
  await page.getByText("Audit needs the auditor role").waitFor();
  await inspect("audit-viewer");
  expect([...admin.faults, ...faults]).toEqual([]);
});

test("an auditor reads holds and retention, and is offered no change", async () => {
  const { secret } = await post(demo.api, "tokens", { name: "audit", role: "auditor" });
  const { page, faults, follow } = await openAs(secret, "/audit/");
  for (const [section, text] of [
    ["Retention", "Records are kept for ever"],
    ["Legal holds", "No hold is in force"],
    ["Erasure", "No erasure has been requested"],
  ]) {
    await follow(section);
    await page.getByText(text).waitFor();
    expect(await page.locator("main").getByRole("button").allInnerTexts()).toEqual([]);
  }
  expect(await page.getByRole("link", { name: "Settings" }).count()).toBe(0);
  expect(faults).toEqual([]);
});

test("a group is given a role, and loses it", async () => {
  const { page, dialog, faults, button, inspect } = await openAs(demo.api.token, "/settings/?section=roles");
  await button("Give a group a role").click();
  await dialog.getByLabel("Group").fill(LONG_NAME);
  await dialog.getByLabel("In workspace").selectOption("Every workspace");
  await dialog.getByRole("radio", { name: /^Auditor/ }).check();
  await inspect("role-give");
  await button("Give the role").click();
  await page.getByRole("table", { name: "Roles of groups" }).waitFor();
  expect(await demo.api.get("group-roles")).toMatchObject({
    groupRoles: [{ group: LONG_NAME, role: "auditor", workspace: "*" }],
  });
  await inspect("roles");
  await page.getByRole("button", { name: /^Remove/ }).click();
  await button("Remove the role").click();
  await page.getByText("No group has a role").waitFor();
  expect(faults).toEqual([]);
});
