// Choose retained items, from however many there are.

import { get } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { count } from "../core/words.js";
import { link, muted } from "./blocks.js";
import { failure } from "./failure.js";
import { choice } from "./forms.js";

/** Keeps `chosen`, a Map from ID to `{ knowledge_id, title }`, as the reader has it, and calls `changed` each time. */
export async function itemPicker(chosen, changed) {
  const list = h("div.picker");
  const total = h("small");
  let shown = [];

  const set = (items, wanted) => {
    for (const item of items) wanted ? chosen.set(item.knowledge_id, item) : chosen.delete(item.knowledge_id);
    total.textContent = `${count(chosen.size, "item")} chosen`;
    changed();
  };
  const draw = () => {
    const option = (item) =>
      choice(item.title, null, {
        hint: item.summary,
        checked: chosen.has(item.knowledge_id),
        onchange: (event) => set([item], event.target.checked),
      });
    const none = muted("No retained item matches. Try other words, or ", link("review the drafts", "#/drafts"), ".");
    put(list, shown.length ? shown.map(option) : none);
  };
  const find = async () => {
    const q = box.value;
    const { items } = await get("/knowledge", { q, status: "retained", limit: 100 });
    if (q !== box.value) return;
    const byId = new Map([...(q ? [] : chosen), ...items.map((item) => [item.knowledge_id, item])]);
    shown = [...byId.values()];
    draw();
  };
  const box = h("input.grow", {
    type: "search",
    placeholder: "Filter retained items",
    "aria-label": "Filter retained items",
    oninput: () => find().catch((error) => put(list, failure(error))),
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const all = h("button", { type: "button", onclick: () => (set(shown, true), draw()) }, "Choose all shown");

  await find();
  total.textContent = `${count(chosen.size, "item")} chosen`;
  return h("fieldset", h("legend", "Knowledge"), h("div.stack.tight", h("div.row", box, all), list, total));
}
