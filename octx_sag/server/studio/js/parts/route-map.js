// A picture of how a search reached its hits: the question, its direct matches, their entities, and what those led to.

import { h, svg } from "../core/dom.js";

const COLUMNS = [
  { caption: "Question", x: 1, width: 220 },
  { caption: "Matches", x: 271, width: 230 },
  { caption: "Shared entities", x: 551, width: 160 },
  { caption: "Also found", x: 761, width: 238 },
];
const [TOP, STEP, HEIGHT] = [26, 38, 30];
const ENTITIES_FOR_A_HIT = 3;

/** A hit's heading without those above it, which its neighbours share. */
export const ownHeading = (hit) => (hit.heading || hit.title).split(" › ").at(-1);

/** Null unless an entity led to a hit. `open(index)` is called for the hit that the reader picks. */
export function routeMap(question, hits, open) {
  if (!hits.some((hit) => hit.via.length)) return null;
  const { columns, edges } = graph(question, hits);
  const rows = Math.max(...columns.map((nodes) => nodes.size));
  columns.forEach((nodes, column) => {
    const top = TOP + ((rows - nodes.size) * STEP) / 2;
    [...nodes.values()].forEach((node, row) => Object.assign(node, COLUMNS[column], { y: top + row * STEP }));
  });
  const attributes = {
    viewBox: `0 0 1000 ${TOP + rows * STEP - 6}`,
    role: "group",
    "aria-label": "How the results were found",
  };
  return h(
    "div.scrolls",
    svg(
      "svg.route-map",
      attributes,
      COLUMNS.map(({ caption, x }) => svg("text.caption", { x, y: 8 }, caption)),
      edges.map(curve),
      columns.map((nodes) => [...nodes.values()].map((node) => box(node, open))),
    ),
  );
}

function graph(question, hits) {
  const columns = COLUMNS.map(() => new Map());
  const add = (column, key, node) => columns[column].get(key) ?? columns[column].set(key, node).get(key);
  const hitNode = (index) => ({ index, label: `#${index + 1} ${ownHeading(hits[index])}` });
  const root = add(0, "", { style: "question", label: question });
  const through = [];
  hits.forEach((hit, index) => {
    if (!hit.via.length) return add(1, `${hit.asset_id} ${hit.chunk_id}`, hitNode(index));
    // The match that an entity leads from need not be among the results itself.
    const at = hits.findIndex((other) => other.asset_id === hit.asset_id && other.chunk_id === hit.via_chunk_id);
    const seed = add(
      1,
      `${hit.asset_id} ${hit.via_chunk_id}`,
      at < 0 ? { label: "A match further down" } : hitNode(at),
    );
    const reached = add(3, index, hitNode(index));
    for (const name of hit.via.slice(0, ENTITIES_FOR_A_HIT)) {
      // Entities of different Assets are never one, whatever they are called.
      const entity = add(2, `${hit.asset_id} ${name}`, { style: "entity", label: name });
      through.push([seed, entity, "through"], [entity, reached, "through"]);
    }
  });
  return { columns, edges: [...[...columns[1].values()].map((match) => [root, match, ""]), ...through] };
}

function curve([from, to, style]) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  const middle = (x1 + x2) / 2;
  return svg(`path.${style}`, { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` });
}

function box({ x, y, width, label, style = "", index }, open) {
  const asLink =
    index === undefined
      ? {}
      : {
          role: "link",
          tabindex: 0,
          onclick: () => open(index),
          onkeydown: (event) => event.key === "Enter" && open(index),
        };
  return svg(
    `g.${style}`,
    asLink,
    svg("title", label),
    svg("rect", { x, y, width, height: HEIGHT, rx: style === "entity" ? HEIGHT / 2 : 7 }),
    svg("text", { x: x + 12, y: y + HEIGHT / 2 }, fitted(label, width - 24)),
  );
}

// SVG text neither wraps nor ends in an ellipsis by itself.
function fitted(label, width) {
  const ruler = new OffscreenCanvas(0, 0).getContext("2d");
  ruler.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;
  const letters = [...label].slice(0, 80);
  let text = letters.join("");
  while (ruler.measureText(text).width > width) text = `${letters.slice(0, --letters.length).join("")}…`;
  return text;
}
