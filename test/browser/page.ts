import { join } from "node:path";
import axeCore from "axe-core";
import type { Browser, Locator } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { Api } from "../support/api.ts";
import { ROOT } from "../support/sandbox.ts";

const WIDE = { width: 1400, height: 786 };
const NARROW = { width: 768, height: 900 };

export const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** A fresh profile, with all that it logs as an error or asks of another origin. */
export async function openPage(browser: Browser, ...origins: string[]) {
  const context = await browser.newContext({ viewport: WIDE, timezoneId: "UTC" });
  onTestFinished(() => context.close());
  const faults = [];
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (error) => faults.push(String(error.error())));
  await context.route(
    (url) => !origins.includes(url.origin),
    (route) => {
      faults.push(`a request to ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  const screenshot = (name) =>
    page.screenshot({ path: join(ROOT, "test-results", name), animations: "disabled" });

  async function inspectAs(name, colorScheme, viewport) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await screenshot(`${name}.png`);
    const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
    for (const { id, impact, nodes } of violations)
      if (impact === "serious" || impact === "critical") faults.push(`${name}: ${id} at ${nodes[0].html}`);
    const scrollsSideways = await page.evaluate(() =>
      [...document.querySelectorAll("html, header, main > div > section, dialog")].some(
        ({ scrollWidth, clientWidth }) => scrollWidth > clientWidth,
      ),
    );
    if (scrollsSideways) faults.push(`${name}: it is wider than the window`);
  }

  return {
    page,
    faults,
    screenshot,
    button: (name, within: Locator = page) => within.getByRole("button", { name, exact: true }),
    follow: (name) => page.getByRole("link", { name, exact: true }).click(),
    /** Adds to `faults` what axe finds, in dark at 768 px and in light at full width, and keeps both pictures. */
    async inspect(name) {
      if (await page.evaluate(() => !("axe" in window))) await page.evaluate(axeCore.source);
      await inspectAs(`${name}-narrow`, "dark", NARROW);
      await inspectAs(name, "light", WIDE);
    },
    /** Clicks, and saves the download under its own name. */
    async download(control: Locator, folder: string) {
      const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
      const path = join(folder, file.suggestedFilename());
      await file.saveAs(path);
      return path;
    },
  };
}

/** Sets the scene through the API, where the page's own way of doing so is not under test. */
export async function post({ url, token }: Api, path: string, body: object) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(`${url}/api/v1/${path}`, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  expect(response.status).toBe(200);
  return response.json();
}
