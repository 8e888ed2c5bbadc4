// Asks for a view, shows it, and asks again.

/** @import { Story, View } from "./types.js" */
import { showAudience } from "./audience.js";
import { showBank } from "./bank.js";
import { drawCamera, receiveShots, shotIds } from "./camera.js";
import { drawForces } from "./charts.js";
import { showControls } from "./controls.js";
import { announce, part } from "./dom.js";
import "./photo.js";
import { showSeat } from "./seat.js";
import { fetchView, Refused } from "./server.js";
import { showStory } from "./story.js";
import { isPaused, replayTimeS, showTimeline } from "./timeline.js";

/** As often as the robot looks for hands. */
const PERIOD_MS = 66;
const RETRY_MS = 1000;

/** @type {{ story: Story, view: View } | undefined} */
let latest;
let connected = false;
/** What the canvases were last drawn from. */
let drawnFrom = "";

async function refresh() {
  const had = { story: String(latest?.view.story_id ?? 0), shots: shotIds().join() };
  const view = await fetchView({ ...had, at_s: String(replayTimeS()) });
  await receiveShots(view.shots);
  const story = view.story ?? latest?.story;
  if (story) latest = { story, view };
}

function show() {
  if (!latest) return;
  const { story, view } = latest;
  part("panels").hidden = false;
  if (view.timeline) showTimeline(view.timeline);
  showStory(story, view, isPaused());
  showAudience(story, view, isPaused());
  showBank(story, connected && !view.timeline && view.role === "operator");
  showControls(story, view, connected);
  showSeat(story, view.seat, connected && view.role === "operator" && !story.ending);
  const source = [view.story_id, view.now.time_s, view.seat?.felt?.forces_n.length, shotIds()].join();
  if (source === drawnFrom || document.hidden) return;
  drawnFrom = source;
  drawCamera(story);
  drawForces(story, view);
}

function redraw() {
  drawnFrom = "";
  show();
}

/** @param {unknown} error */
function whyLost(error) {
  if (error instanceof Refused) return error.message;
  if (latest?.story.ending && !latest.view.timeline) return "The game is over, and jenga has finished.";
  return "No connection to jenga, so this page is out of date and cannot stop the arm. Trying again…";
}

const resizing = new ResizeObserver(redraw);
for (const id of ["tower", "camera"]) resizing.observe(part(id));
for (const id of ["close-up", "overlay"]) part(id).addEventListener("change", redraw);

for (;;) {
  const began = performance.now();
  try {
    await refresh();
    connected = true;
    announce("lost", latest?.view.timeline?.trouble ?? null);
  } catch (error) {
    connected = false;
    announce("lost", whyLost(error));
  }
  try {
    show();
  } catch (error) {
    // One view that cannot be drawn must not end the page, and its stop button with it.
    reportError(error);
  }
  const waitMs = connected ? PERIOD_MS - (performance.now() - began) : RETRY_MS;
  await new Promise((resolve) => setTimeout(resolve, waitMs));
}
