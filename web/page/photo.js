// Sends a photo of any tower, and shows the advice that comes back drawn on it.

import { announce, find, part, penOf } from "./dom.js";
import { fetchAdvice, Refused } from "./server.js";

const chooser = find("photo", HTMLInputElement);
const canvas = find("advised", HTMLCanvasElement);

/** @param {File} photo */
async function advise(photo) {
  const { reason, withheld, png } = await fetchAdvice(photo);
  const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes], { type: "image/png" }));
  penOf(Object.assign(canvas, { width: picture.width, height: picture.height, hidden: false })).drawImage(
    picture,
    0,
    0,
  );
  return withheld > 0 ? `${reason} Blocks whose safety rests on a slot marked ? are left out.` : reason;
}

/** @param {unknown} error */
const whyNot = (error) => (error instanceof Refused ? error.message : "The photo did not get through. Try again.");

chooser.addEventListener("change", async () => {
  const photo = chooser.files?.[0];
  if (!photo) return;
  canvas.hidden = true;
  announce("advice", "Reading the photo…");
  announce("advice", await advise(photo).catch(whyNot));
  // The same file can then be sent again.
  chooser.value = "";
  part("advice").scrollIntoView({ block: "nearest" });
});
