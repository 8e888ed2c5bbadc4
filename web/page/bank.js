// The casino's chips and stakes.

/** @import { Bet, Stake, Story } from "./types.js" */
import { fill, find, make, part } from "./dom.js";
import { order } from "./server.js";

const [staker, bet] = [find("staker", HTMLSelectElement), find("bet", HTMLSelectElement)];
const chips = find("chips", HTMLInputElement);
/** @type {Bet[]} */
let bets = [];

/**
 * @param {Story} story
 * @param {boolean} operates
 */
export function showBank({ bank, players, marks, ending }, operates) {
  part("bank").hidden = !bank;
  part("staking").hidden = !operates || ending !== null;
  if (!bank) return;
  /** @param {Bet} on */
  const worded = (on) => {
    if (typeof on === "string") return on;
    return "number" in on ? `number ${on.number}` : `${players[on.fells]?.name} to lose`;
  };
  /** @type {(stake: Stake, when: string) => HTMLElement} */
  const item = ({ player, on, chips }, when) =>
    make("li", `${players[player]?.name}: ${chips} on ${worded(on)}${worded(on).endsWith(" lose") ? "" : when}`);
  fill("hands", [players, bank.chips], () =>
    players.flatMap(({ name }, player) => [make("dt", name), make("dd", String(bank.chips[player]))]),
  );
  fill("stakes", [players, bank], () => [
    ...bank.riding.map((stake) => item(stake, ", this move")),
    ...bank.open.map((stake) => item(stake, ", next move")),
  ]);
  fill("staker", players, () =>
    players.flatMap(({ name, robot }, player) => (robot ? [] : [new Option(name, String(player))])),
  );
  fill("bet", [players, marks], () => {
    const numbers = marks.map((mark) => ({ number: Number(mark) }));
    bets = ["red", "black", "odd", "even", ...players.map((_, fells) => ({ fells })), ...numbers];
    return bets.map((on) => new Option(worded(on)));
  });
}

part("stake").addEventListener("click", () => {
  const on = bets[bet.selectedIndex];
  if (on && chips.reportValidity()) order({ stake: { player: Number(staker.value), on, chips: chips.valueAsNumber } });
});
