// Plan a comparison of two carrier versions.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { status } from "../core/status.js";
import { card, empty, linkButton, muted, page, withAside } from "../parts/blocks.js";
import { form, select, textarea } from "../parts/forms.js";

const EXAMPLE =
  '{"input": "Is PUT safe to retry? Answer yes or no.", "regex": "(?i)^yes"}\n{"input": "Which header says how long to wait?", "contains": "Retry-After"}';

export async function evaluatePage({ number }, id) {
  const newest = await get(`/carriers/${id}`);
  const header = { title: `Evaluate ${newest.name}`, back: [newest.name, `#/carriers/${id}`] };
  if (newest.number < 2) {
    return page(
      header,
      empty(
        "layers",
        "There is only one version",
        "An evaluation compares two.",
        linkButton("Make a new version", `#/carriers/${id}/edit`, "primary"),
      ),
    );
  }
  if (!status.model) {
    const text = [
      "Set ",
      h("code", "OCTX_SAG_LLM_URL"),
      " and ",
      h("code", "OCTX_SAG_LLM_MODEL"),
      " to any OpenAI-compatible endpoint, and start the server again.",
    ];
    return page(header, empty("plug", "No language model is configured", text));
  }
  const name = (each) => `${newest.carrier_id}@${each}`;
  const options = Array.from({ length: newest.number }, (_, index) => [name(index + 1), `Version ${index + 1}`]);
  const candidate = Math.max(2, number ?? newest.number);
  const run = async ({ text, ...versions }) => {
    const samples = await post("/studio/samples/parse", { text });
    go(`#/carriers/evaluations/${(await post("/evaluations", { ...versions, samples })).evaluation_id}`);
  };
  const plan = form(
    { submit: "Preview", run },
    h(
      "div.halves",
      select("Baseline", "baseline", options, name(candidate - 1)),
      select("Candidate", "candidate", options, name(candidate)),
    ),
    textarea("Samples", "text", {
      code: true,
      rows: 12,
      required: true,
      placeholder: EXAMPLE,
      hint: "One JSON object a line: an input, and checks named exact, contains or regex.",
    }),
  );
  const method = card(
    "How it is judged",
    muted(
      `Each sample goes to ${status.model} once with each version as its system text. You confirm the number of calls first.`,
    ),
    muted("A sign test gives the verdict. It takes at least six samples on which the versions differ."),
  );
  return page(header, withAside(card(null, plan), method));
}
