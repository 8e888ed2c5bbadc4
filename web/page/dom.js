// Everything goes into the page as text, never as markup: names and messages come from people and from logs.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} called ${id}`);
  return found;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action) {
  const made = make("button", label);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

/**
 * Leaves equal text alone, which a screen reader would say again.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/**
 * Hides the element when there is no text.
 * @param {string} id
 * @param {string | null} text
 */
export function announce(id, text) {
  part(id).hidden = !text;
  write(id, text ?? "");
}

/** @type {Map<string, string>} */
const filledFrom = new Map();

/**
 * Builds an element's children again only if `source` has changed, so that focus and clicks survive.
 * @param {string} id
 * @param {unknown} source
 * @param {() => Node[]} children
 */
export function fill(id, source, children) {
  const key = JSON.stringify(source);
  if (filledFrom.get(id) === key) return;
  filledFrom.set(id, key);
  part(id).replaceChildren(...children());
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

/**
 * Clears a canvas and fits it to its place on the screen. The pen then works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = penOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${0.72 * Number.parseFloat(getComputedStyle(canvas).fontSize)}px system-ui, sans-serif`;
  pen.lineJoin = "round";
  return { pen, width, height };
}

/** @param {"text" | "quiet" | "raised" | "wood" | "robot"} name */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
