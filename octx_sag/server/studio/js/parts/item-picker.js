// Choose retained items, from however many there are: one by one, or all of a search, a topic or a tag.

import { get } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { count, number } from "../core/words.js";
import { link, muted, row } from "./blocks.js";
import { failure } from "./failure.js";
import { announceInput, choice, composite } from "./fields.js";
import { button } from "./forms.js";
import { filterSelect, labelOptions } from "./lists.js";

const SHOWN = 100;

/** What the picker's value holds of an item. */
export const picked = ({ knowledge_id, title }) => ({ knowledge_id, title });

/** One field of a form, named "items". */
export async function itemPicker(initial) {
  const [topics, tags] = await Promise.all([get("/topics"), get("/tags")]);
  const list = h("div.picker");
  const total = h("small", { role: "status" });
  let chosen = new Map();
  let found = { items: [] };

  const box = h("input.grow", {
    type: "search",
    placeholder: "Filter retained items",
    "aria-label": "Filter retained items",
  });
  const topic = filterSelect(null, "Topic", labelOptions("Any topic", topics));
  const tag = filterSelect(null, "Tag", labelOptions("Any tag", tags));
  const filter = () => ({ q: box.value, topic: topic.value, tag: tag.value, status: "retained" });

  const tell = () => {
    const more = found.next_offset ? ` The list shows the first ${number(SHOWN)} that match.` : "";
    total.textContent = `${count(chosen.size, "item")} chosen.${more}`;
  };
  const choose = (items, isWanted) => {
    for (const item of items) {
      if (isWanted) chosen.set(item.knowledge_id, picked(item));
      else chosen.delete(item.knowledge_id);
    }
    tell();
  };
  const option = (item) =>
    choice(item.stale ? `${item.title} (stale)` : item.title, null, {
      hint: item.summary,
      checked: chosen.has(item.knowledge_id),
      oninput: (event) => choose([item], event.target.checked),
    });
  const draw = () => {
    const isFiltered = box.value || topic.value || tag.value;
    const shown = new Map([...(isFiltered ? [] : chosen), ...found.items.map((item) => [item.knowledge_id, item])]);
    const none = muted("No retained item matches. Try other words, or ", link("review the drafts", "#/drafts"), ".");
    put(list, shown.size ? [...shown.values()].map(option) : none);
    tell();
  };
  const find = async () => {
    const asked = filter();
    const page = await get("/knowledge", { ...asked, limit: SHOWN });
    if (JSON.stringify(asked) !== JSON.stringify(filter())) return;
    found = page;
    draw();
  };
  const chooseAll = async (isWanted) => {
    choose(isWanted ? await allItems(filter()) : [...chosen.values()], isWanted);
    draw();
    announceInput(element);
  };
  const onFilter = (event) => {
    event.stopPropagation();
    find().catch((error) => put(list, failure(error)));
  };
  const set = (items) => {
    chosen = new Map(items.map((item) => [item.knowledge_id, item]));
    draw();
  };

  const element = h(
    "fieldset",
    h("legend", "Knowledge"),
    h(
      "div.stack.tight",
      h("div.row", { oninput: onFilter }, box, topics.length > 0 && topic, tags.length > 0 && tag),
      list,
      row(
        button("Choose all that match", () => chooseAll(true), "small"),
        button("Choose none", () => chooseAll(false), "small"),
        total,
      ),
    ),
  );
  set(initial.map(picked));
  await find();
  return composite(element, "items", () => [...chosen.values()], set);
}

/** Every item that passes `filter`, oldest first. */
export async function allItems(filter) {
  const items = [];
  for (let offset = 0; offset !== null;) {
    const page = await get("/knowledge", { ...filter, offset, limit: 1000 });
    items.push(...page.items);
    offset = page.next_offset;
  }
  return items.toReversed();
}
