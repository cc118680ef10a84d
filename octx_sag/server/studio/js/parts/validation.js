// A validation report, layer by layer.

import { h } from "../core/dom.js";
import { capital, count, dotted } from "../core/words.js";
import { badge } from "./badges.js";
import { card, coded, muted } from "./blocks.js";
import { entries } from "./lists.js";

const LAYERS = {
  format: ["Format", "The manifest, the hashes and the documents"],
  "sag-structured": ["Structure", "Chunks, events, entities and their relations"],
  vectors: ["Vectors", "Embeddings that came with the Package"],
};
const SHOWN_ISSUES = 100;

export function validationReport({ format, capabilities, issues, rules }) {
  const layers = entries([["format", format], ...Object.entries(capabilities)], ([name, { valid }]) => {
    const [title, detail] = Object.hasOwn(LAYERS, name) ? LAYERS[name] : [name, "A capability that is not known here"];
    return { title, detail, aside: badge(valid === null ? "not_checked" : valid ? "valid" : "invalid") };
  });
  const listed = entries(issues.slice(0, SHOWN_ISSUES), ({ severity, code, message, path, line, remedy }) => ({
    title: capital(message),
    detail: [dotted(path, line && `line ${line}`, code), h("br"), coded(remedy)],
    aside: badge(severity),
  }));
  const more =
    issues.length > SHOWN_ISSUES &&
    muted(`These are the first ${SHOWN_ISSUES}. `, h("code", "octx validate"), " lists more.");
  return [
    card(`Validation under the ${rules} rules`, layers),
    listed && card(count(issues.length, "issue"), more, listed),
  ];
}
