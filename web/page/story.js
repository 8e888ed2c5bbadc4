// The words on the page: whose turn it is, faults, reasons, moves and the score.

/** @import { GameEvent, Story, View } from "./types.js" */
import { announce, fill, make, part, write } from "./dom.js";
import { chime } from "./sound.js";
import { capitalised, clock } from "./words.js";

/** @type {Record<string, string>} */
const ENDS = {
  collapse: "The tower fell",
  no_safe_move: "No safe move is left",
  max_moves: "The robot has made its moves",
  fault: "A fault ended the game",
  stopped: "The game was stopped",
  time: "Time is up",
  done: "Done",
};

/** What the last sound was for. @type {string | undefined} */
let sounded;

/**
 * @param {Story} story
 * @param {View} view
 * @param {boolean} silent
 */
export function showStory(story, view, silent) {
  const { headline, detail, tone } = heading(story, view);
  write("headline", headline);
  write("doing", detail);
  part("header").dataset.tone = tone;
  document.title = `${headline} · jenga`;
  announce(
    "mode",
    [view.timeline && "Replay", story.simulated && "Simulated", view.role === "guest" && "Guest"]
      .filter(Boolean)
      .join(" · "),
  );
  const occasion = `${story.turns} ${headline}`;
  if (sounded !== undefined && sounded !== occasion && !silent) chime(tone);
  sounded = occasion;

  const { players, turn, events, scoreboard, decision } = story;
  fill("players", [players, turn], () =>
    players.length < 2
      ? []
      : players.map(({ name }, index) => Object.assign(make("li", name), { ariaCurrent: String(index === turn) })),
  );
  part("fault").hidden = !story.fault && !story.held;
  write("fault-text", capitalised(story.fault ?? "The arm holds still until the operator resumes."));
  announce("call", story.call);

  const isHint = story.decided_now && turn !== null && players[turn]?.robot === false;
  const hasRobot = players.some(({ robot }) => robot);
  write(
    "reason-title",
    isHint || !hasRobot ? "Hint" : story.decided_now || !decision ? "The robot’s reason" : "The robot’s last reason",
  );
  write("reason", capitalised(decision?.reason ?? "Nothing has been chosen yet."));
  part("forces").hidden = !hasRobot && !view.seat;
  write("clock", view.timeline ? "" : clock(view.now.time_s));
  fill("events", events, () => events.map(eventItem).reverse());

  part("score").hidden = !scoreboard;
  fill("wins", scoreboard, () =>
    (scoreboard?.wins ?? []).flatMap(([name, wins]) => [make("dt", name), make("dd", String(wins))]),
  );
  write("score-line", scoreboard?.line ?? "");
}

/**
 * @param {Story} story
 * @param {View} view
 * @returns {{ headline: string, detail: string, tone: "person" | "robot" | "halt" | "plain" }}
 */
function heading({ players, turn, loser: decided, ending, held, fault, doing }, { seat, role }) {
  const isSeated = seat !== null && role === "operator" && players.filter(({ robot }) => !robot).length === 1;
  const loser = players.length < 2 ? undefined : players[(ending ? ending.loser : decided) ?? -1];
  const lost = `${isSeated && !loser?.robot ? "You" : loser?.name} lost`;
  if (ending) {
    const what = ENDS[ending.end] ?? "The game is over";
    if (!loser) return { headline: what, detail: "", tone: ending.end === "fault" ? "halt" : "plain" };
    const detail = ending.end === "stopped" ? "By resignation" : what;
    return { headline: lost, detail, tone: "plain" };
  }
  if (held || fault) return { headline: held ? "Stopped" : "Fault", detail: "The arm is holding still", tone: "halt" };
  const [player, detail] = [turn === null ? undefined : players[turn], capitalised(doing)];
  if (loser) return { headline: lost, detail, tone: "plain" };
  if (!player) return { headline: "Getting ready", detail, tone: "plain" };
  if (player.robot) return { headline: `${player.name}’s turn`, detail, tone: "robot" };
  const aside = doing && `${players.some(({ robot }) => robot) ? "Robot" : "Referee"}: ${doing}`;
  if (!isSeated) return { headline: `${player.name}’s turn`, detail: aside, tone: "person" };
  return {
    headline: "Your turn",
    detail: seat.stage === "watching" ? "Wait a moment, for the tower to stand still" : aside,
    tone: "person",
  };
}

/** @param {GameEvent} event */
function eventItem({ kind, title, text, why, time_s }) {
  const item = make("li", make("span", make("b", title), " ", text), make("time", clock(time_s)));
  if (why) item.append(make("small", capitalised(why)));
  item.className = kind;
  return item;
}
