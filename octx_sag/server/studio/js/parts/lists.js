// Lists, and the tabs, filters and pager around them. All of these keep their state in the address.

import { h } from "../core/dom.js";
import { go, here, hereWith, href } from "../core/navigation.js";
import { linkButton, notice, row } from "./blocks.js";

const PAGE = 50;

/** `describe` turns each of `items` into `{ title, href, detail, aside }`. An empty list gives null. */
export function entries(items, describe) {
  const entry = ({ title, href, detail, aside }) =>
    h(
      "li",
      h("div", href ? h("a.entry-link", { href }, title) : h("strong", title), detail && h("p", detail)),
      row(aside),
    );
  return items.length ? h("ul.entries", items.map(describe).map(entry)) : null;
}

/** Links that set the query's `name`. `labels` maps each value to its label, and "" is the default. */
export function tabs(name, labels) {
  const { path, query } = here();
  const tab = ([value, label]) => {
    const current = (query[name] ?? "") === value && "page";
    return h("a", { id: `tab-${value}`, href: href(path, { [name]: value }), "aria-current": current }, label);
  };
  return h("nav.tabs", { "aria-label": "Views" }, Object.entries(labels).map(tab));
}

/** A form whose controls go into the query. */
export function filters(...controls) {
  const apply = (event) => {
    event.preventDefault();
    go(hereWith({ ...Object.fromEntries(new FormData(form)), offset: "" }));
  };
  const onchange = (event) => event.target.matches("select") && apply(event);
  const form = h("form.row", { role: "search", onsubmit: apply, onchange }, controls);
  return form;
}

export function searchBox(label, attributes = {}) {
  const value = here().query.q;
  return h("input.grow", {
    type: "search",
    id: "q",
    name: "q",
    value,
    placeholder: label,
    "aria-label": label,
    ...attributes,
  });
}

/** A filter's drop-down. `options` lists `[value, label]`. */
export function filterSelect(name, label, options, chosen = here().query[name]) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", { id: name && `filter-${name}`, name, "aria-label": label }, options.map(option));
}

/** The options for choosing one of some topics or tags, or `any`. */
export const labelOptions = (any, labels) => [["", any], ...labels.map(({ name }) => [name, name])];

/** The links to the pages around this one, and a word on the records that could not be read. */
export function pager({ next_offset, unreadable = [] }) {
  const offset = Number(here().query.offset ?? 0);
  return [
    unreadable.length > 0 && notice("bad", h("strong", "Some records are damaged, and are not listed"), unreadable),
    h(
      "div.row",
      { onclick: () => scrollTo(0, 0) },
      offset > 0 && linkButton("Previous", hereWith({ offset: Math.max(0, offset - PAGE) })),
      next_offset != null && linkButton("Next", hereWith({ offset: next_offset })),
    ),
  ];
}
