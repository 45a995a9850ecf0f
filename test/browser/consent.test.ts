import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectTo } from "../e2e/fixtures/connect.ts";
import { launchChromium } from "../support/chromium.ts";
import { signInAs, startProvider, type TestProvider } from "../support/oidc.ts";
import { Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { openPage, soon } from "./page.ts";

const sandbox = new Sandbox();
let browser: Browser;
let provider: TestProvider;
let collector: Tooltrail;

beforeAll(async () => {
  const groups = { "admin-1": ["platform"], "admin-2": ["platform"] };
  [browser, provider] = await Promise.all([launchChromium(), startProvider(groups)]);
  collector = await sandbox.up({
    env: { ...provider.env, TOOLTRAIL_OIDC_GROUP_ROLES: "platform=administrator" },
  });
  provider.admit(collector.url);
});
afterAll(() => Promise.all([browser?.close(), provider?.close(), sandbox.close()]));

test("an erasure waits for a second administrator, and can be withdrawn until then", async () => {
  const { url, api, home } = collector;
  const billing = await connectTo("billing.js", { env: { TOOLTRAIL_HOME: home } });
  for (const invoiceId of ["inv-1", "inv-2"]) await billing.call("get_invoice", { invoiceId });
  await billing.close();
  await api.awaitCalls({ tool: "get_invoice" }, 2);

  async function signIn(login) {
    const opened = await openPage(browser, url, new URL(provider.env.TOOLTRAIL_OIDC_ISSUER).origin);
    await opened.page.goto(`${url}/audit/?section=erasure`);
    await signInAs(opened.page, login);
    await opened.page.getByLabel("User id or value").waitFor();
    // Being signed out was an error to the browser.
    opened.faults.length = 0;
    return opened;
  }
  const first = await signIn("admin-1");
  const second = await signIn("admin-2");
  const erasures = () => first.page.getByRole("table", { name: "Erasures" }).innerText();

  async function request(reference) {
    await first.page.getByRole("radio", { name: /^Records that hold a value/ }).check();
    await first.page.getByLabel("User id or value").fill("inv-1");
    await first.button("Preview").click();
    await first.button("Request the erasure").click();
    await first.page.getByLabel("Reference (optional)").fill(reference);
    await first.button("Ask for consent").click();
    await first.page.getByText("Nothing is erased until another administrator consents").waitFor();
  }
  await request("Ticket 1");
  await first.button("Withdraw").click();
  await first.button("Withdraw the request").click();
  await soon(erasures).toMatch(/Ticket 1.*Withdrawn/s);
  await request("Ticket 2");

  await second.page.reload();
  await second.button("Consent").click();
  expect(await second.page.getByRole("dialog").innerText()).toMatch(/admin-1@example.com.*Ticket 2/);
  await second.inspect("erasure-consent");
  expect(await api.calls({ tool: "get_invoice" })).toHaveLength(2);
  await second.page.getByRole("button", { name: /^Erase \d+ records?$/ }).click();
  await soon(erasures).toMatch(/Ticket 2.*Erased.*admin-2@example.com/s);
  expect(await api.calls({ tool: "get_invoice" })).toHaveLength(1);
  expect(await first.page.getByRole("status").allInnerTexts()).toEqual([
    expect.stringMatching(/^Erased \d+/),
  ]);
  expect([...first.faults, ...second.faults]).toEqual([]);
});
