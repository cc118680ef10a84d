// Text that was typed in this browser and never saved. It can be read here even if its page is gone.

import { h } from "../core/dom.js";
import { allTyped, drop } from "../core/typed.js";
import { when } from "../core/words.js";
import { card, empty, linkButton, muted, page, row } from "../parts/blocks.js";
import { snippet } from "../parts/code.js";
import { ask, button } from "../parts/forms.js";

export async function unsavedPage() {
  const cards = allTyped()
    .sort((one, other) => other.at - one.at)
    .map(({ key, title, address, at, changed }) =>
      card(
        null,
        h(
          "div.row.apart",
          h("div", h("h2", title), h("small", when(at))),
          row(
            linkButton("Open its page", address, "small"),
            button("Drop it", () => confirmDrop(key, title), "small"),
          ),
        ),
        snippet(texts(changed).join("\n\n")),
      ),
    );
  return page(
    { title: "Unsaved text", lead: "What you typed and did not save. It stays in this browser until you drop it." },
    cards.length ? cards : empty("good", "Everything is saved", "Nothing is waiting.", linkButton("Search", "#/")),
  );
}

function texts(value) {
  if (typeof value === "string") return value ? [value] : [];
  const isTyped = ([name]) => name !== "type" && !/_ids?$/.test(name);
  return Object.entries(value ?? {})
    .filter(isTyped)
    .flatMap(([, each]) => texts(each));
}

function confirmDrop(key, title) {
  ask(
    { title: "Drop this text?", submit: "Drop it", danger: true, run: async () => drop(key) },
    muted(`What you typed in “${title}” is gone for good.`),
  );
}
