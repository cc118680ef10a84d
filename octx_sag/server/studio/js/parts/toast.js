// Say briefly that something was done.

import { h } from "../core/dom.js";

export const toasts = h("div.toasts", { role: "status" });

export function toast(text) {
  const shown = toasts.appendChild(h("p", text));
  setTimeout(() => shown.remove(), 3000 + 40 * text.length);
}
