// A turn of each variant, played from the page.

/** @import { Page } from "playwright-core" */
/** @import { Slot, Story, View } from "../page/types.js" */
import assert from "node:assert/strict";
import { DESKTOP, open, press, screenshot, sees, startJenga, step } from "./harness.js";

/**
 * Plays the first turn on a small tower, with the lowest loose block that the game allows.
 * @param {string} variant With any other options.
 * @param {{ before?: (page: Page) => Promise<unknown>, after: (page: Page) => Promise<unknown> }} checks
 */
async function playTurn(variant, { before, after }) {
  const options = "play --sim --seed 2 --take-seat --players human:Ann,human:Bo --blocks 24 --no-log --variant";
  const game = startJenga(...`${options} ${variant}`.split(" "));
  const address = new URL(await game.address("The page"));
  const page = await open(address.href, DESKTOP);
  await page.evaluate(() => {
    speechSynthesis.speak = ({ text }) => {
      document.body.dataset.spoken += `${text}\n`;
    };
  });
  await page.getByLabel("Hurry the robot").check();
  while (!(await sees(page, "#doing, #questions p", /waiting for Ann|end of/)).includes("Ann")) {
    await page.locator("#questions button").first().click();
    await page.waitForTimeout(300);
  }
  await before?.(page);
  await sees(page, "#chosen", /Click a block/);
  const headers = { authorization: `Bearer ${address.hash.slice(1)}` };
  /** @type {View & { story: Story }} */
  const { story } = await (await page.request.get(new URL("/api/view", address).href, { headers })).json();
  const colour = story.demand?.[1];
  /** @param {Slot} wanted */
  const blockIn = (wanted) =>
    story.identities.find(([{ layer, slot }]) => layer === wanted.layer && slot === wanted.slot)?.[1];
  const tower = page.locator("#tower");
  let [chosen, name] = [{ layer: -1, slot: 1 }, ""];
  for (const { slot } of story.blocks) {
    if ((colour && blockIn(slot)?.colour !== colour) || blockIn(slot)?.mark === "wild") continue;
    for (let layer = chosen.layer; layer < slot.layer; layer++) await tower.press("ArrowUp");
    for (const key of [String(slot.slot + 1), "Space"]) await tower.press(key);
    [chosen, name] = [slot, `layer ${slot.layer + 1} ${["left", "centre", "right"][slot.slot]}`];
    const felt = await sees(page, "#chosen", new RegExp(`${name} is (loose|stuck)`, "i"));
    await sees(page, "#take:enabled", /Take it/);
    if (felt.includes("is loose")) break;
  }
  await tower.press("Enter");
  if (story.variant !== "dice") await press(page, /^2\. Layer 9/);
  await sees(page, "#events", new RegExp(`1\\. Ann\\s*${name}`));
  await after(page);
  await screenshot(page, story.variant);
  game.interrupt();
  const lines = (await game.finish()).trim().split("\n");
  const [move, result] = [lines[0], lines.at(-1)].map((line) => JSON.parse(line ?? ""));
  const block = blockIn(chosen);
  assert.deepEqual([move.colour, move.mark], [block?.colour ?? null, block?.mark ?? null]);
  assert.equal(result.variant, variant.split(" ")[0]);
  await page.close();
}

/** @param {Page} page @param {RegExp} words */
const hears = (page, words) =>
  page.waitForFunction((source) => new RegExp(source).test(document.body.dataset.spoken ?? ""), words.source);

await step("dice: a person says what their die shows, and keeps a block of that colour", () =>
  playTurn("dice --own-die", {
    async before(page) {
      await press(page, "red");
      await sees(page, "#demand", /^Take red$/);
    },
    after: (page) => sees(page, "#events", /\(red\), laid aside/),
  }),
);

await step("uno: the audience is shown and told what must match, and a block can be corrected", () =>
  playTurn("uno", {
    async after(page) {
      await press(page, "Correct…");
      await page.getByLabel("Mark", { exact: true }).selectOption("9");
      const sent = page.waitForRequest("**/api/order");
      await press(page, "Correct the block");
      assert.equal((await sent).postDataJSON().correct_block[1].mark, "9");
      await sees(page, "#demand", /^Take \w+ or /);
      await screenshot(page, "uno-table");
      await press(page, "Audience view");
      await sees(page, "#height", /^8⅓ layers$/);
      await hears(page, /Take \w+ or /);
      assert.ok(await page.locator("#stop").isVisible());
    },
  }),
);

await step("truth or dare: the block's task is spoken", () =>
  playTurn("truth-or-dare", { after: (page) => hears(page, /Ann: \w/) }),
);

await step("casino: a stake on the fall stays with the bank", () =>
  playTurn("casino", {
    async before(page) {
      await page.getByLabel("Who stakes").selectOption("Bo");
      await page.getByLabel("How many chips").fill("3");
      await page.getByLabel("On what").selectOption("Ann to lose");
      await press(page, "Stake");
    },
    after: (page) => sees(page, "#stakes", /Bo: 3 on Ann to lose/),
  }),
);

await step("boom: the fuse ticks", () =>
  playTurn("boom --clock 900", {
    before: (page) =>
      page.evaluate(() => {
        OscillatorNode.prototype.start = function () {
          document.body.dataset.spoken += ` ${this.frequency.value} Hz`;
        };
        OscillatorNode.prototype.stop = () => {};
      }),
    after: (page) => hears(page, /1400 Hz/),
  }),
);

await step("pass: a move is read while the platform is held", () =>
  playTurn("pass", { after: (page) => sees(page, "#headline", /Bo’s turn/) }),
);
