// The pieces that pages are laid out from.

import { h } from "../core/dom.js";
import { icon } from "./icons.js";
import { plainly } from "./messages.js";

export const brand = () => h("a.brand", { href: "#/" }, h("img", { src: "/studio/icon.svg", alt: "" }), "OCTX Studio");

/** `back` is `[label, address]`; `lead` goes under the title, and `actions` beside it. */
export function page({ title, lead, back, actions }, ...content) {
  const heading = h(
    "div",
    back && h("a.back", { href: back[1] }, icon("back"), back[0]),
    h("h1", { tabindex: -1 }, title),
    lead && h("div.row.muted", lead),
  );
  return h("div.page", h("header", heading, h("div.row", actions)), content);
}

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const stack = (...content) => h("div.stack", content);
export const row = (...content) => h("div.row", content);
export const withAside = (content, aside) => h("div.with-aside", stack(content), stack(aside));
export const muted = (...content) => h("p.muted", content);
export const fold = (summary, ...content) => h("details.fold", h("summary", summary), stack(content));
export const link = (label, href) => h("a", { href }, label);
export const linkButton = (label, href, style = "") => h(`a.button.${style}`, { href }, label);

/** A message, with what it puts in backticks as code. */
export const coded = (text = "") => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

/** A fold that calls `load` when it is first opened. */
export function lazyFold(summary, load) {
  const details = fold(summary, muted("Loading…"));
  const fill = async () =>
    details.lastChild.replaceWith(stack(await load().catch((error) => notice("bad", plainly(error.message)))));
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

/** `tone` is good, info, warn or bad. A string of `content` is a paragraph. */
export function notice(tone, ...content) {
  const paragraphs = content
    .flat(Infinity)
    .map((each) => (each && typeof each === "string" ? h("p", coded(each)) : each));
  return h(`div.notice.${tone}`, icon(tone), h("div", paragraphs));
}

/** What a page shows when it has nothing: why, and what to do next. */
export function empty(emblem, title, text, ...actions) {
  return h(
    "section.empty",
    h("div.emblem", icon(emblem)),
    h("h2", title),
    h("p", typeof text === "string" ? coded(text) : text),
    row(actions),
  );
}

/** Names with their values. Those with no value are left out. */
export function facts(named, style = "facts") {
  const given = Object.entries(named).filter(([, value]) => value || value === 0);
  const pairs = given.map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h(`dl.${style}`, style === "facts" ? pairs : pairs.map((pair) => h("div", pair)));
}

export const figures = (named) => facts(named, "figures");

export function table(headings, rows) {
  const head = h(
    "tr",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h("div.scrolls", { tabindex: 0 }, h("table", h("thead", head), h("tbody", body)));
}

/** Each step is `[what happened, ...small lines]`. */
export function timeline(steps) {
  const step = ([title, ...lines]) =>
    h(
      "li",
      title,
      lines.map((line) => line && h("small", line)),
    );
  return h("ol.timeline", steps.map(step));
}
