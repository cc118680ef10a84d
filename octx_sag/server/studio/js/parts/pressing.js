// One press does one thing, to what the person was looking at, and its end never disturbs another page.

import { go, here, reload } from "../core/navigation.js";

// Longer than a double click, and shorter than it takes to read a page.
const SETTLING_MS = 600;

// The page or the dialog whose press has not ended yet.
const occupied = new WeakSet();
let followsPress = false;

/**
 * Call `run` for a press of `button`, unless another press on the same page is under way. Then show the address that
 * `run` returned, or else the same page from fresh data. If the person has gone elsewhere meanwhile, they stay there.
 */
export async function press(button, run) {
  const scope = button.closest("dialog, .page") ?? button;
  if (button.ariaDisabled || occupied.has(scope)) return;
  const { path } = here();
  occupied.add(scope);
  let next;
  try {
    next = await whileBusy(button, run);
  } catch (error) {
    occupied.delete(scope);
    throw error;
  }
  if (here().path !== path) return;
  // What is on the screen is out of date now, so it takes no press until it has been replaced.
  occupied.add(document.querySelector(".page") ?? scope);
  followsPress = true;
  if (typeof next === "string") go(next);
  else reload();
}

/** Draw the page from fresh data, so that it offers nothing that is out of date, unless that would interrupt. */
export function refreshIfIdle() {
  if (document.querySelector("dialog[open], [aria-busy], main form:not([role=search]), main details[open]")) return;
  if (document.activeElement.matches("input")) return;
  followsPress = true;
  reload();
}

/** The button is not disabled, since that would take the focus from it. */
export async function whileBusy(button, run) {
  button.ariaBusy = "true";
  try {
    return await run();
  } finally {
    button.ariaBusy = null;
  }
}

/** A page that a press brought up may have its buttons where the last one's were. They wait until it can be seen. */
export function settle(page) {
  if (!followsPress) return;
  followsPress = false;
  for (const button of page.querySelectorAll("[data-acts]")) {
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = null), SETTLING_MS);
  }
}

// The second click of a double click, or a key that is held down, would land on whatever the first one brought up.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("[data-acts]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});
