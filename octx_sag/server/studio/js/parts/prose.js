// Untrusted Markdown, built as elements from the tree that the server has sanitised.
//
// A link leads only to the web, to mail, or within the Package. An image comes only from the Package.

import { download, getBlob, post, withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { documentHref } from "../core/navigation.js";
import { button } from "./forms.js";

const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

/** Markdown that belongs to no Package. */
export const markdown = async (text) => prose(await post("/studio/markdown", { text }));

/** The element for `tree`, which is a page of the Installation `asset`, once its images have arrived. */
export async function prose(tree, asset) {
  const arrivals = [];
  const build = (node) => {
    if (typeof node === "string") return node;
    const [tag, attributes, children] = node;
    if (tag === "a") return anchor(attributes, children.map(build), asset);
    if (tag === "img") return image(attributes, asset, arrivals);
    return block(tag, attributes, children.map(build));
  };
  const element = h("div.prose", { dir: "auto" }, tree.map(build));
  // A page that grows after it is shown would move away from its passage.
  await Promise.all(arrivals);
  return element;
}

/** Drop a first heading that repeats the `title` shown above it. */
export function withoutTitle(element, title) {
  const first = [...element.children].find((each) => each.textContent.trim() || each.querySelector("img"));
  if (first?.matches("h2, h3, h4, h5, h6") && first.textContent.trim() === title.trim()) first.remove();
  return element;
}

function block(tag, attributes, children) {
  // What is left of a component that only its site can draw.
  if (tag === "div" && children.every((child) => typeof child === "string" && !child.trim())) return null;
  // The page's own title is its h1.
  if (tag === "h1") return h("h2.top", attributes, children);
  if (tag === "input") return h("input", { ...attributes, disabled: true, "aria-label": "Done" });
  // What scrolls sideways must be in reach of the keyboard.
  if (tag === "pre") return h("pre", { ...attributes, tabindex: 0 }, children);
  if (tag === "table") return h("div.scrolls", { tabindex: 0 }, h("table", attributes, children));
  return h(tag, attributes, children);
}

function anchor(attributes, children, asset) {
  const { "data-page": path, "data-file": file, "data-web": web, "data-missing": missing } = attributes;
  if (!children.length) return null;
  if (path) return h("a", { href: documentHref(asset, path, { anchor: attributes["data-anchor"] }) }, children);
  if (web) return h("a.outward", { href: web, title: web, ...OUTWARD }, children);
  if (file) return button(children, () => download(filePath(asset, file), file.split("/").at(-1)), "as-link");
  if (missing) return h("span.missing", { title: `Not in this Package: ${missing}` }, children);
  if (attributes["data-jump"]) return h("a", { ...attributes, href: "#", onclick: jump }, children);
  return h("span", children);
}

const filePath = (asset, path) => withQuery(`/studio/installations/${asset}/file`, { path });

/** Go to a footnote, or back to its mark. */
function jump(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const spots = [...link.closest(".prose").querySelectorAll("[data-spot]")];
  const target = spots.find((each) => each.dataset.spot === link.dataset.jump);
  if (!target) return;
  if (!target.matches("a")) target.tabIndex = -1;
  target.scrollIntoView({ block: "center" });
  target.focus();
}

function image(attributes, asset, arrivals) {
  const { alt = "", title, width, src, "data-file": file, "data-web": web, "data-missing": missing } = attributes;
  const absent = (why) => h("span.image", { title: web ?? missing }, alt ? `${why}: ${alt}` : why);
  // A wiki page can be embedded as an image is.
  if (attributes["data-page"]) return anchor(attributes, [alt], asset);
  if (!src && !file) return absent(web ? "Image on another site" : "Image not in this Package");
  const element = h("img", { alt, title, width });
  const holder = h("span.picture", element);
  const load = async () => {
    element.src = src ?? (await asDataUrl(await getBlob(filePath(asset, file)), attributes["data-type"]));
    await element.decode();
  };
  arrivals.push(load().catch(() => holder.replaceChildren(absent("Image that cannot be shown"))));
  return holder;
}

// Not a `blob:` address, which has the Studio's origin: an SVG that was opened in a tab of its own would share that.
function asDataUrl(blob, type) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: reject });
    reader.readAsDataURL(new Blob([blob], { type }));
  });
}
