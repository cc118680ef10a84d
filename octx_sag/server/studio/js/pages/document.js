// Read an installed document, between the tree of its Package's pages and its own outline.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { documentHref, href } from "../core/navigation.js";
import { dotted } from "../core/words.js";
import { linkButton, notice, page } from "../parts/blocks.js";
import { pageTree, placeTree } from "../parts/page-tree.js";
import { prose, withoutTitle } from "../parts/prose.js";

/** `anchor` names a section. `line` and `end` name a passage, which is marked. */
export async function documentPage({ path = "", anchor, line, end }, asset) {
  const [installation, found] = await Promise.all([
    get(`/installations/${asset}`),
    get(`/studio/installations/${asset}/page`, { path, anchor }),
  ]);
  const [text, tree] = await Promise.all([prose(found.tree, asset), pageTree(installation, found.path)]);
  withoutTitle(text, found.title);
  if (line) reveal(text, Number(line), Number(end ?? line));
  else if (found.line) reveal(text, found.line);

  const article = h(
    "article.card",
    found.description && h("p.description", found.description),
    anchor && !found.line && notice("info", `This page has no section “${anchor}”.`),
    text.textContent.trim() || text.querySelector("img") ? text : h("p.muted", "The page has no text of its own."),
  );
  const actions = [
    found.url && h("a.button", { href: found.url, target: "_blank", rel: "noopener noreferrer" }, "Open on its site"),
    found.is_document && linkButton("Use as a source", href("/sources/new", { asset, path: found.path })),
  ];
  const shown = page(
    {
      title: found.title,
      back: [installation.name, `#/installations/${asset}`],
      lead: dotted(`${installation.name} ${found.version}`, found.path),
      actions,
    },
    h("div.reader", outline(asset, found), article, side("pages", "Pages", tree, "(min-width: 1000px)")),
  );
  shown.classList.add("wide");
  shown.addEventListener("shown", () => placeTree(tree));
  return shown;
}

/** A column that is folded away on a screen that is too narrow for it. */
const side = (style, title, content, roomy) =>
  h(`details.side.${style}`, { open: matchMedia(roomy).matches }, h("summary", title), content);

function outline(asset, { path, title, outline: headings }) {
  const sections = headings.filter((each, index) => each.title && !(index === 0 && each.title === title));
  const top = Math.min(...sections.map((each) => each.level));
  const entry = ({ level, title, anchor }) =>
    h(level > top ? "li.inner" : "li", h("a", { href: documentHref(asset, path, { anchor }) }, title));
  const list = h("ul", sections.filter((each) => each.level <= top + 1).map(entry));
  const nav = h("nav.tree", { "aria-label": "Outline" }, list);
  return sections.length > 1 && side("outline", "On this page", nav, "(min-width: 1280px)");
}

/** Have the page open at line `first`. With `last`, the blocks from there to that line are marked. */
function reveal(text, first, last) {
  const blocks = [...text.querySelectorAll("[data-line]")].filter((each) => !each.closest(".footnotes"));
  const lineOf = (block) => Number(block.dataset.line);
  const start = blocks.findLast((each) => lineOf(each) <= first);
  // A passage at the top of the page is best read under the page's title.
  if (start && start !== blocks[0]) {
    start.toggleAttribute("data-reveal");
    if (!start.hasAttribute("tabindex")) start.tabIndex = -1;
    for (let fold = start.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  const isInside = (each) => each === start || (lineOf(each) >= first && lineOf(each) <= last);
  for (const block of last ? blocks.filter(isInside) : []) {
    if (!block.querySelector("[data-line]")) block.classList.add("found");
  }
}
