// One simulated game, played and refused from the page, and then its replay.

/** @import { Story } from "../page/types.js" */
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { browser, complaints, DESKTOP, open, PHONE, press, screenshot, sees, startJenga, step } from "./harness.js";

const folder = mkdtempSync(join(tmpdir(), "check-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const log = join(folder, "game.mcap");
const game = startJenga(..."play --sim --take-seat --players human,robot --guests=127.0.0.1 --log".split(" "), log);
const [address, guestAddress] = [await game.address("The page"), await game.address("For guests")];
const token = new URL(address).hash.slice(1);

/**
 * The status of an order to end the game, which a later step would notice if it got through.
 * @param {string} door
 * @param {Record<string, string>} headers
 * @returns {Promise<number | undefined>}
 */
const statusOfOrder = (door, headers) =>
  new Promise((resolve, reject) => {
    const sent = request(new URL("/api/order", door), { method: "POST", headers }, (reply) =>
      resolve(reply.resume().statusCode),
    );
    sent.on("error", reject).end('"end_game"');
  });

await step("strangers, other sites and guests' orders are refused", async () => {
  const authorization = `Bearer ${token}`;
  assert.equal(await statusOfOrder(address, {}), 401);
  assert.equal(await statusOfOrder(address, { authorization, host: "other.example" }), 403);
  assert.equal(await statusOfOrder(address, { authorization, origin: "http://other.example" }), 403);
  assert.equal(await statusOfOrder(guestAddress, { authorization }), 401);
  assert.equal(
    await statusOfOrder(guestAddress, { authorization: `Bearer ${new URL(guestAddress).hash.slice(1)}` }),
    403,
  );
  const stranger = await open(address.replace(token, "wrong"), DESKTOP);
  await sees(stranger, "#lost", /Each run has its own address/);
  assert.equal(await stranger.locator("#panels").isVisible(), false);
  await stranger.close();
});

const page = await open(address, DESKTOP);
const tower = page.locator("#tower");
const felt = async () => sees(page, "#chosen", /is loose|is stuck/);
let taken = "";
/** The game's own first picture of the tower. */
let photo = Buffer.alloc(0);

await step("a click taps a block", async () => {
  await page.getByLabel("Hurry the robot").check();
  await sees(page, "#chosen", /Click a block/);
  const viewed = await page.request.get(new URL("/api/view", address).href, {
    headers: { authorization: `Bearer ${token}` },
  });
  photo = Buffer.from((await viewed.json()).shots[0].jpeg, "base64");
  await tower.click();
  assert.match(await felt(), /^Layer \d+ \w+ is .* \d\.\d\d N/);
});

await step("the keyboard finds a loose block and takes it", async () => {
  for (let tries = 0; !(await felt()).includes("is loose"); tries++) {
    assert.ok(tries < 8, "no block is loose");
    for (const key of ["ArrowDown", "2"]) await tower.press(key);
    await tower.press("Space");
  }
  taken = (await felt()).replace(/ is loose.*/, "").toLowerCase();
  await screenshot(page, "tap");
  await tower.press("Enter");
  await sees(page, "#chosen", /Choose where it goes/);
  await screenshot(page, "holding");
});

await step("the robot sees where it was put", async () => {
  await press(page, "3. Layer 19 right");
  await sees(page, "#events", new RegExp(`${taken} to layer 19 right`));
  await page.getByLabel("Hurry the robot").uncheck();
  await sees(page, "#headline", /The robot’s turn/);
  await sees(page, "#reason", /ayer \d+/);
  await screenshot(page, "robot");
});

await step("names and messages stay text, and a question is answered", async () => {
  const markup = '<img id="planted" src="icon.svg">';
  const mocked = await open(address, DESKTOP);
  await mocked.route("**/api/view*", async (route) => {
    const view = await (await route.fetch({ url: new URL("/api/view", address).href })).json();
    /** @type {Partial<Story>} */
    const changes = {
      players: [markup, "Grace"].map((name) => ({ name, robot: false })),
      turn: 0,
      call: markup,
      questions: [{ id: 7, text: markup, options: [markup, "No"] }],
      events: [{ time_s: 1, kind: "move", number: 1, title: markup, text: markup, why: markup }],
      scoreboard: { wins: [[markup, 2]], line: markup },
    };
    await route.fulfill({ json: { ...view, story_id: -1, story: { ...view.story, ...changes } } });
  });
  for (const id of ["headline", "players", "call", "questions", "events", "wins"])
    await sees(mocked, `#${id}`, /<img id/);
  assert.equal(await mocked.locator("#planted").count(), 0);
  const answer = mocked.waitForRequest("**/api/order");
  await press(mocked, "No");
  assert.deepEqual((await answer).postDataJSON(), { answer: { question: 7, option: 1 } });
  await sees(mocked, "#refusal", /That question is closed/);
  await screenshot(mocked, "question");
  await mocked.unrouteAll({ behavior: "ignoreErrors" });
  await mocked.close();
});

await step("a guest's phone gets advice and stops the arm, and only the operator can go on", async () => {
  const phone = await open(guestAddress, PHONE);
  await sees(phone, "#mode", /Guest/);
  assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  assert.deepEqual(await phone.locator("button:visible").allInnerTexts(), ["Stop", "Audience view"]);
  await screenshot(phone, "phone");
  await phone.locator("#photo").setInputFiles({ name: "tower.jpg", mimeType: "image/jpeg", buffer: photo });
  await sees(phone, "#advice", /ayer \d+/);
  assert.ok(await phone.locator("#advised").isVisible());
  await screenshot(phone, "advice");
  await phone.locator("#stop").tap();
  await sees(phone, "#headline", /^Stopped$/);
  assert.deepEqual(await phone.locator("button:visible").allInnerTexts(), ["Stop", "Audience view"]);
  await phone.close();
  await screenshot(page, "stopped");
  // A tap sends two stops, and one that the game has yet to take cancels a resume.
  const stoppedAt = await page.locator("#clock").innerText();
  await sees(page, "#clock", new RegExp(`^(?!${stoppedAt}$)`));
  await press(page, "Resume");
  await sees(page, "#headline", /turn$/);
  await page.keyboard.press("Escape");
  await sees(page, "#headline", /^Stopped$/);
  await press(page, "Resign or end…");
  await press(page, "End the game");
  const result = JSON.parse((await game.finish()).trim().split("\n").at(-1) ?? "");
  assert.deepEqual([result.end, result.layers], ["stopped", 19]);
  await sees(page, "#lost", /The game is over/);
  await page.close();
});

await step("the replay jumps to the move and the stop, and scrubs back", async () => {
  const replay = startJenga("replay", log, "--page");
  const watching = await open(await replay.address("The page"), DESKTOP);
  await sees(watching, "#position", /^[\d:]+ \/ [\d:]+$/);
  await press(watching, /to layer 19 right/);
  await sees(watching, "#events", new RegExp(taken));
  await press(watching, "Next");
  await sees(watching, "#headline", /^Stopped$/);
  await screenshot(watching, "replay");
  await watching.getByLabel("Game time").press("Home");
  await sees(watching, "#headline", /Getting ready/);
  assert.equal(await watching.locator("#events li").count(), 0);
  replay.interrupt();
  await replay.finish();
});

await import("./variants.js");
await browser.close();
assert.deepEqual(complaints, []);
