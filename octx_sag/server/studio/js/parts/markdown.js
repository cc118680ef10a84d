// Untrusted Markdown, built as elements from the parser's events. HTML is shown as text, no image is fetched, and a
// link leads only to the web, to mail or to a place that the caller vouches for.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";

const TAGS = {
  Paragraph: "p",
  BlockQuote: "blockquote",
  CodeBlock: "pre",
  HtmlBlock: "pre.raw",
  Item: "li",
  Emphasis: "em",
  Strong: "strong",
  Strikethrough: "s",
  Table: "table",
  TableHead: "tr.head",
  TableRow: "tr",
};
// Browsers give up on trees that are nested thousands deep.
const DEEPEST = 50;

/** An element for each of `texts`. `resolve(target, index)` gives the Studio's address for a relative link, if any. */
export async function markdowns(texts, resolve = () => null) {
  const parsed = texts.length ? await post("/studio/markdown", texts) : [];
  return parsed.map((events, index) => build(events, (target) => resolve(target, index)));
}

export const markdown = async (text, resolve) => (await markdowns([text], resolve))[0];

/** Drop a first heading that repeats the `title` shown above it. */
export function withoutTitle(prose, title) {
  const first = prose.firstElementChild;
  if (first?.matches("h2, h3, h4, h5, h6") && first.textContent.trim() === title.trim()) first.remove();
  return prose;
}

function build(events, resolve) {
  const open = [h("div.prose", { dir: "auto" })];
  for (const event of events) {
    const [kind, value] = unpack(event);
    const parent = open.at(-1);
    if (kind === "End") open.pop();
    else if (kind !== "Start") parent.append(leaf(kind, value));
    else open.push(open.length > DEEPEST ? parent : parent.appendChild(container(unpack(value), parent, resolve)));
  }
  return open[0];
}

const unpack = (event) => (typeof event === "string" ? [event] : Object.entries(event)[0]);

function leaf(kind, value) {
  if (kind === "SoftBreak") return "\n";
  if (kind === "HardBreak") return h("br");
  if (kind === "Rule") return h("hr");
  if (kind === "Code") return h("code", value);
  if (kind === "InlineHtml") return h("code.raw", value);
  if (kind === "TaskListMarker")
    return h("input", { type: "checkbox", disabled: true, checked: value, "aria-label": "Done" });
  return value;
}

function container([kind, detail], parent, resolve) {
  // The page's own title is its h1.
  if (kind === "Heading") return h(`h${Math.min(Number(detail.level[1]) + 1, 6)}`);
  if (kind === "List") return detail === null ? h("ul") : h("ol", { start: detail });
  if (kind === "TableCell") return h(parent.matches(".head") ? "th" : "td");
  if (kind === "Image") return h("span.image", { title: `Not loaded: ${detail.dest_url}` }, "Image: ");
  if (kind === "Link")
    return anchor(detail.link_type === "Email" ? `mailto:${detail.dest_url}` : detail.dest_url, resolve);
  return h(TAGS[kind] ?? "span");
}

function anchor(target, resolve) {
  if (/^(https?:\/\/|mailto:)/i.test(target)) {
    return h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" });
  }
  const href = resolve(target);
  return href ? h("a", { href }) : h("span", { title: target });
}
