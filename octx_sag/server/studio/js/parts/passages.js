// An excerpt of a source, with quotes highlighted in it.

import { h } from "../core/dom.js";
import { dotted, when } from "../core/words.js";
import { notice } from "./blocks.js";
import { stateLabel } from "./badges.js";
import { plainly } from "./messages.js";

/** The server counts positions in UTF-16 units, as JavaScript does. */
export function excerpt({ ref, role, timestamp, text }, spans = []) {
  const parts = [];
  let at = 0;
  for (const { start, end } of spans.filter((span) => span.ref === ref).sort((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    parts.push(text.slice(at, start), h("mark", text.slice(Math.max(at, start), end)));
    at = end;
  }
  const caption = h("figcaption", dotted(role, timestamp && when(timestamp), ref.replace("L", "line ")));
  return h("figure.passage", caption, h("blockquote", { dir: "auto" }, parts, text.slice(at)));
}

/** Quotes in their passages, those of one excerpt together. A deleted source has no passage, so its quote stands alone. */
export function quotes(placed) {
  return [...Map.groupBy(placed, ({ span }) => span.ref)].flatMap(([ref, group]) => {
    const [{ span, passage }] = group;
    if (!passage) return group.map((each) => excerpt({ ref, text: each.span.quote }));
    const text = passage.before + span.quote + passage.after;
    return excerpt(
      { ...passage, ref, text },
      group.map((each) => each.span),
    );
  });
}

/** `remedy` is offered if the source has changed or is gone. */
export function sourceWarning({ status, detail }, remedy) {
  return (
    status !== "available" &&
    notice("warn", h("strong", stateLabel(status)), plainly(detail), status !== "deleted" && remedy)
  );
}
