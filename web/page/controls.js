// Stop, and the operator's other controls. The server refuses whatever a guest may not do; this only hides it.

/** @import { Invitation, Question, Story, View } from "./types.js" */
import { sameSlot } from "./blocks.js";
import { button, fill, find, make, part, penOf, write } from "./dom.js";
import { offerBlocks } from "./identity.js";
import { order, stop } from "./server.js";
import { SIDES, slotName } from "./words.js";

/** The blank border that a QR code needs, in modules. */
const QUIET_ZONE = 4;
const MOST_LAYERS = 100;

const hurry = find("hurry", HTMLInputElement);
/** @type {Story | undefined} */
let shown;
/** The boxes of the tower's correction, bottom layer first. @type {HTMLInputElement[][]} */
let boxes = [];
/** @type {boolean | null} */
let hurried = null;

/**
 * @param {Story} story
 * @param {View} view
 * @param {boolean} connected
 */
export function showControls(story, view, connected) {
  shown = story;
  const operates = connected && !view.timeline && view.role === "operator";
  const player = story.turn === null ? undefined : story.players[story.turn];
  // A lost connection may come back, so only a game known to be over loses its stop button.
  part("stop").hidden = view.timeline !== null || (story.ending !== null && !connected);
  part("resume").hidden = !operates || story.ending !== null;
  part("orders").hidden = !operates || story.ending !== null;
  for (const id of ["hint", "turn-table"]) find(id, HTMLButtonElement).disabled = player?.robot !== false;
  part("resign").hidden = !player;
  write("resign", `${player?.name} resigns`);
  part("hurrying").hidden = !operates || view.hurry === null;
  // Only a change is shown, since the views that follow a click may not have it yet.
  if (view.hurry !== hurried) hurry.checked = view.hurry === true;
  hurried = view.hurry;
  fill("questions", [story.questions, operates], () => story.questions.map((question) => banner(question, operates)));
  if (view.invitation) showInvitation(view.invitation);
}

/**
 * @param {Question} question
 * @param {boolean} operates
 */
function banner({ id, text, options }, operates) {
  const answers = options.map((label, option) => button(label, () => order({ answer: { question: id, option } })));
  const made = make("div", make("p", text), ...(operates ? answers : []));
  made.className = "banner";
  return made;
}

/** @param {Invitation} invitation */
function showInvitation({ address, rows }) {
  part("invite").hidden = false;
  write("guest-address", address);
  const side = rows.length + 2 * QUIET_ZONE;
  const pen = penOf(Object.assign(find("code", HTMLCanvasElement), { width: side, height: side }));
  pen.fillStyle = "white";
  pen.fillRect(0, 0, side, side);
  pen.fillStyle = "black";
  for (const [y, row] of rows.entries()) {
    for (const [x, module] of [...row].entries())
      if (module === "#") pen.fillRect(x + QUIET_ZONE, y + QUIET_ZONE, 1, 1);
  }
}

/** @param {Story} story */
function offerCorrections({ players, blocks }) {
  /** @param {number} index */
  const correctTurn = (index) => {
    order({ correct_turn: index });
    part("correcting").hidePopover();
  };
  part("turn-choices").replaceChildren(...players.map(({ name }, index) => button(name, () => correctTurn(index))));
  // With an empty layer on top, for a block that the camera has missed.
  const length = Math.min(Math.max(0, ...blocks.map(({ slot }) => slot.layer + 1)) + 1, MOST_LAYERS);
  boxes = Array.from({ length }, (_, layer) =>
    SIDES.map((_, slot) => {
      const checked = blocks.some((block) => sameSlot(block.slot, { layer, slot }));
      return Object.assign(make("input"), { type: "checkbox", checked, ariaLabel: slotName({ layer, slot }) });
    }),
  );
  const rows = boxes.map((row, layer) => [make("span", String(layer + 1)), ...row]).reverse();
  part("slots").replaceChildren(...["layer", ...SIDES].map((name) => make("span", name)), ...rows.flat());
}

// A stop goes on the way down, and again on the click, which is all that a keyboard or a screen reader sends.
part("stop").addEventListener("pointerdown", stop);
part("stop").addEventListener("click", stop);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.repeat && !part("stop").hidden) stop();
});
part("resume").addEventListener("click", () => order("resume"));
part("hint").addEventListener("click", () => order("hint"));
part("turn-table").addEventListener("click", () => order("turn_table"));
part("resign").addEventListener("click", () => order("resign"));
part("end-game").addEventListener("click", () => order("end_game"));
hurry.addEventListener("change", () => order({ hurry: hurry.checked }));
part("correct").addEventListener("click", () => {
  if (!shown) return;
  offerCorrections(shown);
  offerBlocks(shown);
});
part("correct-tower").addEventListener("click", () => {
  order({ correct_tower: boxes.map((row) => row.map((box) => box.checked)) });
});
