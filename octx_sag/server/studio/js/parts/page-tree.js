// The pages of an Installation, in their folders, under a filter.

import { get } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { documentHref } from "../core/navigation.js";
import { count, number } from "../core/words.js";

const MOST_MATCHES = 200;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

// Going from page to page keeps the filter, the open folders and the position.
let last = null;

/** The tree of the Release that `installation` serves, with the page at `current` marked. */
export async function pageTree({ asset_id, package_digest }, current) {
  if (last?.digest !== package_digest) {
    const documents = await get(`/studio/installations/${asset_id}/pages`);
    last = { digest: package_digest, documents, filter: "", open: new Set(), top: 0 };
  }
  const state = last;
  const entry = ({ path, title }, detail) => {
    const attributes = { href: documentHref(asset_id, path), "aria-current": path === current && "page" };
    return h("li", h("a", attributes, title, detail && h("small", detail)));
  };
  const folder = (prefix, documents) => {
    const groups = Map.groupBy(documents, ({ path }) => path.slice(prefix.length).match(/^[^/]*\//)?.[0] ?? "");
    const folders = [...groups.keys()].filter(Boolean).sort(byName);
    const pages = (groups.get("") ?? []).toSorted((one, other) => byName(one.path, other.path));
    return h(
      "ul",
      pages.map((each) => entry(each)),
      folders.map((name) => h("li", branch(prefix + name, name.slice(0, -1), groups.get(name)))),
    );
  };
  const branch = (prefix, name, documents) => {
    const details = h("details", h("summary", name, " ", h("small", number(documents.length))));
    // A folder's entries are made when it opens, since there can be a hundred thousand.
    const fill = () => details.children.length === 1 && details.append(folder(prefix, documents));
    details.open = state.open.has(prefix) || Boolean(current?.startsWith(prefix));
    if (details.open) fill();
    details.addEventListener("toggle", () => {
      if (details.open) state.open.add(prefix);
      else state.open.delete(prefix);
      fill();
    });
    return details;
  };

  const body = h("div.tree", { onscroll: () => (state.top = body.scrollTop) });
  const total = h("small", { role: "status" });
  const draw = () => {
    const words = state.filter.toLowerCase().split(/\s+/).filter(Boolean);
    const inside = (path) => path.replace(/^knowledge\//, "");
    const fits = ({ path, title }) => words.every((word) => `${title} ${inside(path)}`.toLowerCase().includes(word));
    const matches = state.documents.filter(fits);
    const cut = words.length > 0 && matches.length > MOST_MATCHES;
    put(total, count(matches.length, "page"), cut && `, of which the first ${MOST_MATCHES} are listed`);
    if (!words.length) return put(body, folder("knowledge/", matches));
    put(
      body,
      h(
        "ul",
        matches.slice(0, MOST_MATCHES).map((each) => entry(each, inside(each.path))),
      ),
    );
  };
  const oninput = (event) => {
    state.filter = event.target.value;
    draw();
  };
  const box = h("input", {
    type: "search",
    value: state.filter,
    placeholder: "Filter pages",
    "aria-label": "Filter pages",
    oninput,
  });
  draw();
  return h("nav.page-tree", { "aria-label": "Pages" }, box, total, body);
}

/** Once `tree` is on the screen: scroll it as it was, or as far as it takes to show the current page. */
export function placeTree(tree) {
  const [body, link] = [tree.querySelector(".tree"), tree.querySelector("[aria-current]")];
  body.scrollTop = last.top;
  const offset = link ? link.getBoundingClientRect().top - body.getBoundingClientRect().top : 0;
  if (offset < 0 || offset > body.clientHeight - 30) body.scrollTop += offset - body.clientHeight / 3;
}
