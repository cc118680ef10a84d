// One evaluation: confirm it, watch it run, and read its result.

import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/navigation.js";
import { count, number, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, figures, fold, linkButton, muted, notice, page, row, table } from "../parts/blocks.js";
import { action, button } from "../parts/forms.js";
import { progress, start } from "../parts/jobs.js";
import { plainly } from "../parts/messages.js";
import { decideAdoption } from "./carrier.js";

const VERDICTS = {
  improved: ["good", "The candidate did better", "On these samples, by more than chance would explain."],
  regressed: ["bad", "The candidate did worse", "On these samples, by more than chance would explain."],
  inconclusive: [
    "info",
    "No difference is shown",
    "Chance could explain this. More samples on which the versions differ would tell.",
  ],
  incomplete: [
    "warn",
    "There is no verdict",
    "Some calls gave no whole answer. Nothing is retried, so plan a new evaluation.",
  ],
};

export async function evaluationPage(_, id) {
  const path = `/evaluations/${id}`;
  const found = await get(path);
  const { baseline, candidate, model, demonstration } = found.plan;
  const again = href(`/carriers/${candidate.carrier_id}/evaluate`, { from: found.evaluation_id });
  const actions = [
    linkButton(found.state === "previewed" ? "Change the plan" : "New evaluation", again),
    found.result && button("Adopt or decline", () => decideAdoption(candidate, found.evaluation_id), "primary"),
  ];
  const title = `Version ${candidate.number} against ${baseline.carrier_id === candidate.carrier_id ? "" : `${baseline.name}, `}version ${baseline.number}`;
  return page(
    {
      title,
      back: [candidate.name, `#/carriers/${candidate.carrier_id}`],
      lead: [badge(found.state), `${model} · ${when(found.created_at)}`],
      actions,
    },
    demonstration && notice("warn", "Its answers were scripted, so it says nothing about any model."),
    found.result ? result(found, await get(`${path}/outputs`)) : [calls(path, found), samples(found.plan)],
  );
}

function calls(path, found) {
  return card(
    `${count(found.calls, "call")} to ${found.plan.model}`,
    {
      previewed: () => unsent(path, found),
      running: () => running(path, found),
    }[found.state]?.() ??
      muted(`It ended after ${count(found.sent, "call")}, with no verdict. `, plainly(found.detail)),
  );
}

function unsent(path, { lapses_at }) {
  const hasBegun = async () => (await get(path)).state !== "previewed";
  const run = () => start(`${path}/run`, { confirm: true }, hasBegun);
  return [
    muted(`Nothing has been sent. This plan lapses at ${when(lapses_at)}.`),
    row(action("Run the evaluation", run, "primary")),
  ];
}

function running(path, found) {
  const stateOf = ({ state, answered, calls }) =>
    state === "running" && { text: "Waiting for answers:", done: answered, total: calls };
  return [
    progress(stateOf(found), async () => stateOf(await get(path))),
    row(action("Stop", () => write(`${path}/cancel`), "danger")),
  ];
}

function samples(plan) {
  const checks = ({ exact, contains, regex }) => [
    exact !== null && `is “${exact}”`,
    ...contains.map((each) => `contains “${each}”`),
    ...regex.map((each) => `matches ${each}`),
  ];
  return card(
    "Samples",
    table(
      ["Input", "Passes if the answer"],
      plan.samples.map((sample) => [sample.input, checks(sample).filter(Boolean).join(", ")]),
    ),
  );
}

function result({ plan, result, detail }, outputs) {
  const [tone, headline, text] = VERDICTS[result.verdict];
  const answer = (index, arm, passed) => {
    const outcome = outputs.find((each) => each.sample === index && each.arm === arm)?.outcome;
    const verdict = badge(passed === null ? "no_answer" : passed ? "passed" : "failed");
    return h(
      "div.stack.tight",
      row(h("h3", `Version ${plan[arm].number}`), verdict),
      h("div.snippet", h("pre", outcome?.text ?? outcome?.detail ?? "Nothing came.")),
    );
  };
  const pairs = result.pairs.map((pair, index) =>
    fold(
      [badge(pair.result), " ", plan.samples[index].input.slice(0, 160)],
      h("div.halves", answer(index, "baseline", pair.baseline), answer(index, "candidate", pair.candidate)),
    ),
  );
  const { wins, losses, ties, errors, p_value, tokens } = result;
  return [
    notice(tone, h("strong", headline), text, plainly(detail)),
    figures({
      Wins: wins,
      Losses: losses,
      Ties: ties,
      Errors: errors,
      "p-value": p_value?.toPrecision(2) ?? "None",
      Tokens: tokens === null ? "Unknown" : number(tokens),
    }),
    card("Samples", pairs),
  ];
}
