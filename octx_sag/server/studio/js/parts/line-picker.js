// The passages of a source, to tick. The ticks and a field of lines such as "3-10,14" follow each other.

import { h, put } from "../core/dom.js";
import { number } from "../core/words.js";
import { row } from "./blocks.js";
import { announceInput } from "./fields.js";

const SHOWN = 200;

/** Each of `excerpts` is `{ first, last, role, text }`. */
export function linePicker(excerpts, field) {
  const list = h("div.source-lines");
  const position = h("small", { role: "status" });
  let offset = 0;

  const isChosen = ({ first }, ranges) => ranges.some(([from, to]) => from <= first && first <= to);
  const toggle = (excerpt, isWanted) => {
    const ranges = rangesIn(field.value);
    const chosen = excerpts.filter((each) => (each.first === excerpt.first ? isWanted : isChosen(each, ranges)));
    field.value = spelled(chosen);
    announceInput(field);
  };
  const line = (excerpt) =>
    h(
      "label",
      h("input", { type: "checkbox", onchange: (event) => toggle(excerpt, event.target.checked) }),
      h("span.muted", excerpt.first),
      h("span", excerpt.role && h("strong", `${excerpt.role}: `), excerpt.text),
    );
  const tick = () => {
    const ranges = rangesIn(field.value);
    list.querySelectorAll("input").forEach((box, at) => (box.checked = isChosen(excerpts[offset + at], ranges)));
  };
  const turn = (step) => {
    if (offset + step < 0 || offset + step >= excerpts.length) return;
    offset += step;
    const shown = excerpts.slice(offset, offset + SHOWN);
    put(list, shown.map(line)).scrollTop = 0;
    position.textContent = `Passages ${number(offset + 1)} to ${number(offset + shown.length)} of ${number(excerpts.length)}`;
    tick();
  };
  const turner = (label, step) =>
    excerpts.length > SHOWN && h("button.small", { type: "button", onclick: () => turn(step) }, label);
  field.oninput = tick;
  turn(0);
  return h("div.stack.tight", list, row(turner("Earlier", -SHOWN), turner("Later", SHOWN), position));
}

const rangesIn = (text) =>
  [...text.matchAll(/(\d+)(?:\s*-\s*(\d+))?/g)].map(([, from, to]) => [Number(from), Number(to ?? from)]);

function spelled(excerpts) {
  const ranges = [];
  for (const { first, last } of excerpts) {
    if (ranges.length && first <= ranges.at(-1)[1] + 1) ranges.at(-1)[1] = last;
    else ranges.push([first, last]);
  }
  return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(",");
}
