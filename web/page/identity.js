// Which block is which: its paint, its lettering, and the form that corrects them.

/** @import { Identity, Slot, Story, Vector } from "./types.js" */
import { sameSlot } from "./blocks.js";
import { find, part } from "./dom.js";
import { order } from "./server.js";
import { slotName } from "./words.js";

/** @type {Record<string, Vector>} */
export const PAINTS = {
  red: [226, 62, 54],
  orange: [240, 140, 50],
  yellow: [245, 212, 60],
  green: [60, 172, 92],
  blue: [62, 128, 228],
  purple: [150, 92, 200],
  pink: [244, 160, 190],
  black: [48, 48, 52],
  white: [240, 240, 236],
};
/** @type {Record<string, string>} */
const SIGNS = { reverse: "⇄", skip: "Ø", "draw-two": "+2", wild: "W" };

const slots = find("block-slot", HTMLSelectElement);
const colours = find("block-colour", HTMLSelectElement);
const marks = find("block-mark", HTMLSelectElement);
/** @type {Story | undefined} */
let offered;

/**
 * @param {Story} story
 * @param {Slot} slot
 * @returns {Identity}
 */
export const identityOf = (story, slot) =>
  story.identities.find(([own]) => sameSlot(own, slot))?.[1] ?? { colour: null, mark: null };

/** @param {Identity} identity */
export const endOf = ({ colour, mark }) => ({ paint: PAINTS[colour ?? ""], sign: SIGNS[mark ?? ""] ?? mark });

/** @param {Story} story */
export function offerBlocks(story) {
  offered = story;
  part("block-form").hidden = story.colours.length === 0;
  marks.hidden = story.marks.length === 0;
  slots.replaceChildren(...story.blocks.map(({ slot }) => new Option(slotName(slot))));
  colours.replaceChildren(new Option("no colour", ""), ...story.colours.map((colour) => new Option(colour)));
  marks.replaceChildren(new Option("no mark", ""), ...story.marks.map((mark) => new Option(mark)));
  showChosen();
}

const chosenSlot = () => offered?.blocks[slots.selectedIndex]?.slot;

function showChosen() {
  const slot = chosenSlot();
  if (!offered || !slot) return;
  const { colour, mark } = identityOf(offered, slot);
  [colours.value, marks.value] = [colour ?? "", mark ?? ""];
}

slots.addEventListener("change", showChosen);
part("correct-block").addEventListener("click", () => {
  const slot = chosenSlot();
  if (slot) order({ correct_block: [slot, { colour: colours.value || null, mark: marks.value || null }] });
});
