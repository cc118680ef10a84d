// The sidebar and the place for the page.

import { h } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { signOut } from "../core/session.js";
import { status } from "../core/status.js";
import { allTyped, drop, typed } from "../core/typed.js";
import { capital, count } from "../core/words.js";
import { brand, muted } from "./blocks.js";
import { ask } from "./forms.js";
import { icon } from "./icons.js";
import { toasts } from "./toast.js";

const SECTIONS = {
  Use: [
    ["", "Search", "search"],
    ["installations", "Installations", "package"],
    ["install", "Install", "upload"],
  ],
  Curate: [
    ["drafts", "Drafts", "inbox"],
    ["knowledge", "Knowledge", "book"],
    ["sources", "Sources", "source"],
    ["links", "Links", "link"],
    ["library", "Library", "library"],
  ],
  Share: [
    ["carriers", "Carriers", "layers"],
    ["connect", "Connect", "plug"],
    ["api", "API", "code"],
  ],
};
const THEMES = ["auto", "light", "dark"];

const pending = h("span.count");
const unsavedCount = h("span.count");
const unsaved = h("a", { href: "#/unsaved", hidden: true }, icon("pen"), "Unsaved text", unsavedCount);
const nav = h(
  "nav",
  { "aria-label": "Studio" },
  Object.entries(SECTIONS).map(([title, places]) => [
    h("p", title),
    places.map(([place, label, name]) =>
      h("a", { href: `#/${place}` }, icon(name), label, place === "drafts" && pending),
    ),
  ]),
  unsaved,
);

export const main = h("main", { tabindex: -1 });
export const loading = h("div.loading", { role: "status", hidden: true }, h("span.spinner"), "Loading…");
export const frame = h(
  "div.frame",
  h("button.skip", { onclick: () => main.focus() }, "Skip to the page"),
  h("aside.sidebar", brand(), nav, h("footer", themeSwitch(), h("button.quiet.small", { onclick: leave }, "Sign out"))),
  main,
  loading,
  toasts,
);

/** Show in the sidebar where `path` belongs. */
export function markPlace(path) {
  for (const link of nav.querySelectorAll("a"))
    link.ariaCurrent = link.hash === `#/${path.split("/")[1]}` ? "page" : null;
  pending.textContent = status.pending_drafts > 99 ? "99+" : status.pending_drafts || "";
  countUnsaved();
}

function countUnsaved() {
  const total = allTyped().length;
  unsavedCount.textContent = total;
  unsaved.hidden = total === 0;
}

typed.addEventListener("change", countUnsaved);

// Whoever uses this browser next should not find the text.
function leave() {
  const texts = allTyped();
  if (!texts.length) return signOut();
  const run = async () => {
    for (const { key } of texts) drop(key);
    signOut();
  };
  ask(
    { title: "Sign out?", submit: "Drop it and sign out", danger: true, run },
    muted(`This browser holds ${count(texts.length, "unsaved text")}. Signing out drops what is not saved.`),
  );
}

function themeSwitch() {
  const label = h("span");
  const use = (theme) => {
    document.documentElement.dataset.theme = theme;
    label.textContent = capital(theme);
    localStorage.setItem("theme", theme);
  };
  const next = () => use(THEMES[(THEMES.indexOf(localStorage.getItem("theme")) + 1) % THEMES.length]);
  use(localStorage.getItem("theme") ?? "auto");
  return h(
    "button.quiet.small",
    { onclick: next, title: "Change the theme" },
    icon("theme"),
    h("span.unseen", "Theme: "),
    label,
  );
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  const box = main.querySelector("input[type=search]");
  if (box) box.focus();
  else go("#/");
});
