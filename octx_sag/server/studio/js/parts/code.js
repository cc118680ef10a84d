// Text to copy, and unified diffs.

import { h } from "../core/dom.js";
import { toast } from "./toast.js";

/** `shown` can hide a secret that the copy holds. */
export function snippet(text, shown = text) {
  const pre = h("pre", { tabindex: 0 }, shown);
  const copy = async () => {
    // Browsers offer the clipboard only on loopback and over TLS.
    if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => toast("Copied."));
    pre.textContent = text;
    getSelection().selectAllChildren(pre);
  };
  return h("div.snippet", pre, h("button.small", { type: "button", onclick: copy }, "Copy"));
}

export function diff(text) {
  if (!text) return h("p.muted", "The text is the same.");
  // The first two lines name the files.
  const lines = text.split("\n").slice(2);
  return h(
    "pre.diff",
    lines.map((line, at) => diffLine(line, counterpart(lines, at))),
  );
}

/** For a line that alone replaces another, or alone is replaced: that other line. */
function counterpart(lines, at) {
  const start = lines[at][0] === "-" ? at : at - 1;
  const signs = [-1, 0, 1, 2].map((step) => lines[start + step]?.[0] ?? " ").join("");
  return /^[^-]-\+[^+]$/.test(signs) ? lines[start === at ? at + 1 : start] : null;
}

function diffLine(line, other) {
  if (line.startsWith("@@")) return h("span.hunk", h("span"), `Line ${line.match(/\+(\d+)/)[1]}`);
  const text = other ? withChangeMarked(line.slice(1), other.slice(1)) : line.slice(1);
  return h({ "+": "ins", "-": "del" }[line[0]] ?? "span", h("span", line[0]), text);
}

// A line of prose is a whole paragraph, in which one changed word is hard to find.
function withChangeMarked(text, other) {
  const [own, others] = [text, other].map((each) => each.match(/\w+|\W/gu) ?? []);
  const most = Math.min(own.length, others.length);
  let [head, tail] = [0, 0];
  while (head < most && own[head] === others[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const end = own.length - tail;
  return [own.slice(0, head).join(""), h("b", own.slice(head, end).join("")), own.slice(end).join("")];
}
