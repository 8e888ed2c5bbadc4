// Runs the program and a browser, as a user would.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { chromium } from "playwright-core";

/** Only there to turn a hang into a failure. */
const PATIENCE_MS = 180_000;
export const DESKTOP = { viewport: { width: 1440, height: 810 } };
export const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});

/** Whatever a page has thrown, has been forbidden by its policy, or has asked of another server. @type {string[]} */
export const complaints = [];

/** @param {string[]} words */
export function startJenga(...words) {
  const child = spawn(process.env.JENGA ?? "jenga", [...words, "--json"], { stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  child.on("close", () => process.off("exit", kill));
  const [printed, closed] = [{ stdout: "", stderr: "" }, once(child, "close")];
  child.stdout.on("data", (text) => (printed.stdout += text));
  child.stderr.on("data", (text) => (printed.stderr += text));
  return {
    /** The address on the line that begins so. @param {string} start */
    async address(start) {
      for (;;) {
        const found = printed.stderr.match(new RegExp(`^${start}.*(http:\\S+)\\n`, "m"))?.[1];
        if (found) return found;
        assert.equal(child.exitCode, null, printed.stderr);
        await Promise.race([once(child.stderr, "data"), closed]);
      }
    },
    interrupt: () => child.kill("SIGINT"),
    async finish() {
      const [status] = await closed;
      assert.equal(status, 0, printed.stderr);
      return printed.stdout;
    },
  };
}

/**
 * @param {string} address
 * @param {typeof DESKTOP} device
 */
export async function open(address, device) {
  const page = await browser.newPage(device);
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && complaints.push(line.text()));
  page.on("request", (asked) => asked.url().startsWith(new URL(address).origin) || complaints.push(asked.url()));
  await page.goto(address);
  return page;
}

/**
 * Waits for an element to show some text, and returns the whole of it.
 * @param {Page} page
 * @param {string} selector
 * @param {RegExp} hasText
 */
export async function sees(page, selector, hasText) {
  const found = page.locator(selector, { hasText }).first();
  await found.waitFor();
  return found.innerText();
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/**
 * @param {string} name
 * @param {() => Promise<void>} body
 */
export async function step(name, body) {
  await body();
  console.log(`check-page: [${process.uptime().toFixed(0)} s] ${name}`);
}

/**
 * @param {Page} page
 * @param {string | RegExp} name
 */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
