import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { callerOf } from "../../apps/collector/test/support/team.ts";
import { launchChromium } from "../support/chromium.ts";
import { signInAs, startProvider, type TestProvider } from "../support/oidc.ts";
import { Sandbox } from "../support/sandbox.ts";

const unmapped = Array.from({ length: 300 }, (_, number) => `a-group-without-any-role-${number}`);
const GROUPS = {
  "admin-1": ["platform"],
  "admin-2": ["platform"],
  "viewer-1": ["on-call", ...unmapped],
  "auditor-1": ["compliance"],
  "stranger-1": ["sales"],
};

const sandbox = new Sandbox();
let browser: Browser;
let provider: TestProvider;
let url: string;
let root: ReturnType<typeof callerOf>;

beforeAll(async () => {
  [browser, provider] = await Promise.all([launchChromium(), startProvider(GROUPS)]);
  const env = { ...provider.env, TOOLTRAIL_OIDC_GROUP_ROLES: "platform=administrator,on-call=viewer" };
  const collector = await sandbox.up({ env });
  url = collector.url;
  root = callerOf(() => url, readFileSync(join(collector.home, "admin-token"), "utf8").trim());
  provider.admit(url);
});
afterAll(() => Promise.all([browser?.close(), provider?.close(), sandbox.close()]));

async function newPage(path = "/") {
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await page.goto(url + path);
  return page;
}

async function pageOf(login, path = "/") {
  const page = await newPage(path);
  await signInAs(page, login);
  await page.getByRole("button", { name: `Account: ${login}@example.com` }).waitFor();
  return page;
}

/** As the dashboard asks. */
const ask = (page, path, body = undefined) =>
  page.evaluate(
    async ([path, body]) => {
      const post = body && {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      };
      const response = await fetch(`/api/v1/${path}`, post);
      return { status: response.status, ...(await response.json()) };
    },
    [path, body],
  );

test("signing in returns to the page that was asked for, with the group's role, and signing out is final", async () => {
  const page = await pageOf("viewer-1", "/?outcome=error");
  expect(page.url()).toContain("outcome=error");
  expect(await ask(page, "session")).toMatchObject({
    method: "oidc",
    roles: ["viewer"],
    administersAll: false,
  });
  expect((await ask(page, "tokens")).status).toBe(403);
  const { events } = await root.json("GET", "events?name=tooltrail.access.signed_in");
  expect(events.map(({ attributes }) => attributes.actor.id)).toContain("oidc:viewer-1");

  const cookies = await page.context().cookies(`${url}/api/`);
  expect(cookies).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);
  const copy = callerOf(() => url, { cookie: `${cookies[0].name}=${cookies[0].value}` });
  expect(await copy.status("GET", "session")).toBe(200);
  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("link", { name: /single sign-on/i }).waitFor();
  expect(await copy.status("GET", "session")).toBe(401);
});

test("a group's role holds in its workspace only, and ends in an open session when it is removed", async () => {
  await root.json("POST", "workspaces", { name: "payments" });
  const { id } = await root.json("POST", "group-roles", {
    group: "compliance",
    role: "auditor",
    workspace: "payments",
  });
  const page = await pageOf("auditor-1");
  expect(await ask(page, "session")).toMatchObject({
    workspaces: ["payments"],
    roles: ["viewer", "auditor"],
  });
  expect((await ask(page, "calls?workspace=default")).status).toBe(403);
  expect(await root.status("DELETE", `group-roles/${id}`)).toBe(204);
  expect((await ask(page, "calls")).status).toBe(401);
});

test("an erasure needs consent once a second administrator has signed in", async () => {
  const page = await pageOf("admin-1");
  const needsConsent = async () =>
    (await ask(page, "audit/erasure-previews", { kind: "user", text: "user-1" })).needsConsent;
  expect(await needsConsent()).toBe(false);
  await pageOf("admin-2");
  expect(await needsConsent()).toBe(true);
});

test.each([
  ["stranger-1", "None of your groups has a role"],
  ["refused-by-the-provider", "Single sign-on failed"],
])("%s is told why there is no session", async (login, message) => {
  const page = await newPage();
  await signInAs(page, login);
  await page.getByText(message).waitFor();
  expect((await ask(page, "session")).status).toBe(401);
});

test.each(["state", "nonce", "code_challenge"])(
  "an answer to a request with another %s signs nobody in",
  async (name) => {
    const page = await newPage();
    const started = await page.request.get(`${url}/api/v1/oidc/start`, { maxRedirects: 0 });
    const target = new URL(started.headers().location);
    target.searchParams.set(name, [...target.searchParams.get(name)].reverse().join(""));
    await page.goto(target.href);
    await page.getByLabel("Login").fill("admin-1");
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByText("Single sign-on failed").waitFor();
    expect((await ask(page, "session")).status).toBe(401);
  },
);

test.each(["//localhost:1/", "/\\localhost:1/", "http://localhost:1/"])(
  "the way back cannot be %s",
  async (next) => {
    const page = await newPage(`/api/v1/oidc/start?${new URLSearchParams({ next })}`);
    await page.getByLabel("Login").fill("viewer-1");
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByRole("button", { name: /^Account/ }).waitFor();
    expect(new URL(page.url()).origin).toBe(url);
  },
);
