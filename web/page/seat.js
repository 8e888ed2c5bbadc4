// Choosing a block: to read the robot's opinion of it, or in a seat at the simulator, to tap, take and place it.

/** @import { Felt, Seat, Slot, Story, Wish } from "./types.js" */
/** @import { Drawn } from "./tower.js" */
import { looseness, sameSlot, tint } from "./blocks.js";
import { button, colour, fill, find, part, write } from "./dom.js";
import { endOf, identityOf } from "./identity.js";
import { order } from "./server.js";
import { drawTower, handleTower } from "./tower.js";
import { capitalised, millimetres, slotName } from "./words.js";

const PROMPTS = {
  watching: "",
  choosing: "Click a block to tap it.",
  busy: "Your hand is moving…",
  holding: "Choose where it goes on top.",
};
/** How a block looks before the robot has an opinion of any. @type {[number, number, number]} */
const WOOD = [226, 190, 138];

/** @type {{ story: Story, table: Seat | null, plays: boolean } | undefined} */
let shown;
/** An index into the blocks. @type {number | undefined} */
let chosen;
/** An index into the places. @type {number | undefined} */
let pointedPlace;

/**
 * @param {Story} story
 * @param {Seat | null} table The true blocks, when someone plays from a page.
 * @param {boolean} plays Whether this page does.
 */
export function showSeat(story, table, plays) {
  const moveIsOver = table?.stage === "watching" && shown?.table?.stage !== "watching";
  const listChanged = !table && story.events.length !== shown?.story.events.length;
  if (moveIsOver || listChanged) chosen = undefined;
  shown = { story, table, plays };
  show();
}

/** The seat, while this page may play from it. */
const seat = () => (shown?.plays ? shown.table : null);
const mayTouch = () => chosen !== undefined && seat()?.takes.includes(chosen) === true;

/** The blocks and the free places. */
const named = () => shown?.table ?? { blocks: shown?.story.blocks ?? [], places: [] };

function show() {
  if (!shown) return;
  const [{ story }, { blocks, places }, stage] = [shown, named(), seat()?.stage];
  const target = story.decided_now ? story.decision?.attempt?.take : undefined;
  /** @type {Drawn[]} */
  const drawn = blocks.map((block, index) => ({
    ...block,
    index,
    ...endOf(identityOf(story, block.slot)),
    tint: story.decision ? tint(looseness(story, block.slot)) : WOOD,
    outline: index === chosen ? "white" : sameSlot(block.slot, target) ? colour("robot") : undefined,
  }));
  for (const [index, place] of seat() ? places.entries() : []) {
    drawn.push({ ...place, index, tint: tint(1), ghost: true, outline: index === pointedPlace ? "white" : undefined });
  }
  drawTower(drawn, story.size);

  part("chosen").parentElement?.classList.toggle("taken", stage !== undefined);
  part("tower").dataset.stage = stage ?? "";
  write("chosen", caption(story, chosen === undefined ? undefined : blocks[chosen]?.slot));
  write("keys", `Drag or ← → turns it · ↑ ↓ 1 2 3 choose${stage ? " · Space taps · Enter takes" : " a block"}`);
  part("choices").hidden = stage !== "choosing" && stage !== "busy";
  for (const id of ["tap", "take"]) find(id, HTMLButtonElement).disabled = !mayTouch();
  const offered = (seat() ? places : []).map(({ slot }, index) => ({ slot, index }));
  offered.sort((a, b) => a.slot.slot - b.slot.slot);
  fill("places", offered, () => offered.map(({ slot, index }) => placeButton(slot, index)));
}

/**
 * @param {Story} story
 * @param {Slot | undefined} slot
 */
function caption(story, slot) {
  const { stage = "watching", felt } = seat() ?? {};
  if (!slot || stage === "holding" || (stage === "busy" && felt?.block !== chosen)) return PROMPTS[stage];
  const name = capitalised(slotName(slot));
  if (felt && felt.block === chosen) return `${name} ${feeling(felt)}`;
  if (stage === "choosing" && !mayTouch()) return `${name} is too near the top to be taken.`;
  const loose = looseness(story, slot);
  return loose === undefined ? name : `${name}: ${Math.round(100 * loose)}% likely to be loose, the robot believes.`;
}

/** @param {Felt} felt */
function feeling({ loose, travel_m, others_moved_m, forces_n }) {
  if (loose === null) return "is being tapped…";
  const force = `${(forces_n.at(-1) ?? 0).toFixed(2)} N`;
  if (loose) return `is loose. It slid ${millimetres(travel_m)} at ${force}.`;
  return `is stuck. It held against ${force}, and other blocks moved ${millimetres(others_moved_m)}.`;
}

/**
 * @param {Slot} slot
 * @param {number} index
 */
function placeButton(slot, index) {
  const made = button(`${slot.slot + 1}. ${capitalised(slotName(slot))}`, () => place(index));
  for (const event of ["pointerenter", "focus", "pointerleave", "blur"]) {
    made.addEventListener(event, () => {
      pointedPlace = event === "pointerenter" || event === "focus" ? index : undefined;
      show();
    });
  }
  return made;
}

/** @param {Wish} wish */
function ask(wish) {
  // The button that was pressed is about to go, and would take the keyboard's focus with it.
  part("tower").focus({ preventScroll: true });
  order({ wish });
}

/** @param {"tap" | "take"} how */
function touch(how) {
  if (chosen !== undefined && mayTouch()) ask(how === "tap" ? { tap: chosen } : { take: chosen });
}

/** @param {number} index */
function place(index) {
  const free = seat()?.places[index];
  pointedPlace = undefined;
  if (free) ask({ place: free.slot });
}

/**
 * Chooses the block nearest to a slot in its layer.
 * @param {Slot} wanted
 */
function chooseNear({ layer, slot }) {
  const inLayer = [...named().blocks.entries()].filter(([, block]) => block.slot.layer === layer);
  inLayer.sort(([, a], [, b]) => Math.abs(a.slot.slot - slot) - Math.abs(b.slot.slot - slot));
  chosen = inLayer[0]?.[0] ?? chosen;
}

const handIsFull = () => seat()?.stage === "holding" || seat()?.stage === "busy";

handleTower((block) => {
  if (block?.ghost) return place(block.index);
  if (handIsFull()) return;
  chosen = block?.index;
  touch("tap");
  show();
});

part("tower").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  const { blocks, places } = named();
  const at = (chosen === undefined ? undefined : blocks[chosen]?.slot) ?? { layer: -1, slot: 1 };
  const number = ["1", "2", "3"].indexOf(event.key);
  const climb = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (event.key === " " || event.key === "Enter") {
    touch(event.key === " " ? "tap" : "take");
  } else if (number < 0 && !climb) {
    return;
  } else if (handIsFull()) {
    place(places.findIndex(({ slot }) => slot.slot === number));
  } else {
    chooseNear({ layer: Math.max(0, at.layer + (climb ?? 0)), slot: climb ? at.slot : number });
  }
  event.preventDefault();
  show();
});

part("tap").addEventListener("click", () => touch("tap"));
part("take").addEventListener("click", () => touch("take"));
