// Plan a comparison of two carrier versions.

import { get, post, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith } from "../core/navigation.js";
import { status } from "../core/status.js";
import { card, empty, linkButton, muted, page, withAside } from "../parts/blocks.js";
import { select, textarea } from "../parts/fields.js";
import { form } from "../parts/forms.js";

const EXAMPLE =
  '{"input": "Is PUT safe to retry? Answer yes or no.", "regex": "(?i)^yes"}\n{"input": "Which header says how long to wait?", "contains": "Retry-After"}';

function sampleLine(sample) {
  const given = Object.entries(sample).filter(
    ([, value]) => value !== null && !(Array.isArray(value) && !value.length),
  );
  return JSON.stringify(Object.fromEntries(given));
}

/** `from` is an evaluation whose versions and samples are the start of this one. */
export async function evaluatePage({ number, from }, id) {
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
  const earlier = from && (await get(`/evaluations/${from}`).catch(() => null))?.plan;
  const candidate = earlier?.candidate.number ?? Math.max(2, number ?? newest.number);
  const baseline = earlier?.baseline.number ?? candidate - 1;
  const run = async ({ text, ...versions }) => {
    const samples = await post("/studio/samples/parse", { text });
    const { evaluation_id } = await write("/evaluations", { ...versions, samples });
    // So that Back finds the samples here again.
    if (plan.isConnected) history.replaceState(history.state, "", hereWith({ from: evaluation_id }));
    return `#/carriers/evaluations/${evaluation_id}`;
  };
  const plan = form(
    { title: header.title, submit: "Preview", run },
    h(
      "div.halves",
      select("Baseline", "baseline", options, name(baseline)),
      select("Candidate", "candidate", options, name(candidate)),
    ),
    textarea("Samples", "text", {
      value: earlier?.samples.map(sampleLine).join("\n"),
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
