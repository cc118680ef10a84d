// Say briefly that something was done.

import { h } from "../core/dom.js";

const WITH_BUTTON_MS = 15_000;

export const toasts = h("div.toasts", { role: "status" });

/** `button`, such as Undo, goes beside the text. The page of the thing that was changed offers it too. */
export function toast(text, button) {
  const shown = toasts.appendChild(h("div", h("p", text), button));
  if (button) button.addEventListener("click", () => setTimeout(() => shown.remove()));
  setTimeout(() => shown.remove(), button ? WITH_BUTTON_MS : 3000 + 40 * text.length);
}
