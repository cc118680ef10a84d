// Search what is installed.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { documentHref, hereWith } from "../core/navigation.js";
import { count, dotted } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, empty, link, linkButton, notice, page, row } from "../parts/blocks.js";
import { entries, filterSelect, filters, searchBox } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { prose, withoutTitle } from "../parts/prose.js";
import { ownHeading, routeMap } from "../parts/route-map.js";
import { installationEntry } from "./installations.js";

const FIRST = 5;
const PICTURED = 8;
const ASKING = /^(what|when|where|which|does|with|from|that|this|have|about|should)$/i;

export async function searchPage({ q, asset, k = FIRST }) {
  const [{ installations }, found] = await Promise.all([get("/installations"), q && get("/search", { q, asset, k })]);
  if (!installations.length) return welcome();
  const scope = [["", "All Installations"], ...installations.map((each) => [each.asset_id, each.name])];
  const bar = filters(
    searchBox("Ask a question, or type some words", { "data-start": true }),
    filterSelect("asset", "Search in", scope),
    h("input", { type: "hidden", name: "k" }),
    h("button.primary", "Search"),
  );
  bar.classList.add("search-bar");
  const content = found
    ? await results(found, Number(k), asset)
    : card("What is searched", entries(installations, installationEntry));
  return page({ title: "Search" }, bar, content);
}

function welcome() {
  const text =
    "A Package is a versioned set of Markdown documents. Drop one here, and you can search it a moment later.";
  return page(
    { title: "Welcome", lead: "Search the knowledge that others publish, and review and publish your own." },
    empty(
      "package",
      "Nothing is installed yet",
      text,
      linkButton("Install a Package", "#/install", "primary"),
      linkButton("Connect an assistant", "#/connect"),
    ),
  );
}

async function results({ query, results: hits, weak, notes = [] }, k, asset) {
  const warnings = notes.map((note) => notice("warn", plainly(note)));
  if (!hits.length) {
    const wider = asset && linkButton("Search all Installations", hereWith({ asset: "" }));
    return [
      warnings,
      empty("search", "Nothing matches", "The installed pages do not seem to cover this. Try other words.", wider),
    ];
  }
  const passages = hits.map(({ asset_id, package_digest, path, start_line, end_line, text }) => ({
    asset_id,
    package_digest,
    path,
    start_line,
    end_line,
    text,
  }));
  const trees = await post("/studio/passages", passages);
  const texts = await Promise.all(trees.map((tree, index) => prose(tree, hits[index].asset_id)));
  const cards = hits.map((hit, index) => hitCard(hit, index, highlighted(texts[index], [query, ...hit.via])));
  const map = routeMap(query, hits.slice(0, PICTURED), (index) => cards[index].focus());
  const more =
    hits.length === k && k < 100 && h("a.button", { id: "more", href: hereWith({ k: k + 10 }) }, "More results");
  return [
    warnings,
    weak && notice("warn", h("strong", "Only weak matches"), "These come nearest, and may not answer the question."),
    h("p.unseen", { role: "status" }, count(hits.length, "result")),
    map && card(null, map),
    h("div.stack", cards),
    row(more),
  ];
}

function hitCard(hit, index, text) {
  const title = hit.heading || hit.title;
  const passage = { line: hit.start_line, end: hit.end_line };
  const place = dotted(
    `${hit.name} ${hit.version}`,
    !title.startsWith(hit.title) && hit.title,
    hit.path,
    `score ${hit.score.toFixed(2)}`,
  );
  return h(
    "article.card.hit",
    { tabindex: -1 },
    h(
      "header",
      h("span.rank", index + 1),
      h("div", h("h2", link(title, documentHref(hit.asset_id, hit.path, passage))), h("small", place)),
      hit.weak && badge("warning", "Weak match"),
      hit.via.length > 0 && badge("pending", `via ${hit.via.join(", ")}`),
    ),
    h("div.passage-window", { tabindex: 0 }, withoutTitle(text, ownHeading(hit))),
  );
}

/** Mark in `text` the telling words of the query, and the entities that led to it. */
function highlighted(text, [query, ...names]) {
  const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(query)];
  const isTelling = (word) =>
    word.length > (/^[a-z]+$/i.test(word) && word !== word.toUpperCase() ? 3 : 1) && !ASKING.test(word);
  const words = [
    ...names,
    ...segments
      .filter((each) => each.isWordLike)
      .map((each) => each.segment)
      .filter(isTelling),
  ];
  if (!words.length) return text;
  const pattern = new RegExp(
    `(?<![a-z])((?:${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})[a-z]*)`,
    "i",
  );
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    node.replaceWith(...node.data.split(pattern).map((part, at) => (at % 2 ? h("mark", part) : part)));
  }
  return text;
}
