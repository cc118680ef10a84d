// Correct an entity, merge it into another of its source, or split some of its mentions off.

import { get, refusal, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, dotted } from "../core/words.js";
import { fold, muted } from "../parts/blocks.js";
import { choice, input, reasonField, select, textarea } from "../parts/fields.js";
import { ask } from "../parts/forms.js";

const LEVELS = ["object", "component", "instance", "version", "collection", "plan", "activity"];
const STATUSES = [
  ["proposed", "Yes"],
  ["unresolved", "No, it is unresolved"],
];

const pathOf = ({ entity }) => `/entities/${entity.entity_id}`;
const addressOf = ({ entity }) => `#/library/entities/${entity.entity_id}`;
const linesOf = (text) => text.split("\n").filter((line) => line.trim());

function stateOf({ entity, analysis_revision }) {
  const { label, description, level, status, unresolved_reason } = entity;
  const lists = { qualifiers: entity.qualifiers.join("\n"), uncertainties: entity.uncertainties.join("\n") };
  return {
    version: analysis_revision,
    values: { label, description, level, status, unresolved_reason, component: entity.component ?? "", ...lists },
    context: { mentions: entity.mentions.map((mention) => mention.span.quote) },
  };
}

/** Each of these takes the entity's catalog entry, and `siblings`, the other entities of its source. */
export function correct(entry, siblings) {
  const edits = { opened: stateOf(entry), latest: async () => stateOf(await get(pathOf(entry))) };
  const { values } = edits.opened;
  const run = ({ reason, qualifiers, uncertainties, ...typed }, base) => {
    const correction = { ...typed, qualifiers: linesOf(qualifiers), uncertainties: linesOf(uncertainties) };
    // What only the old state could have would now break a rule, and no field here could clear it.
    if (typed.status === "proposed") correction.unresolved_reason = "";
    if (!["instance", "version"].includes(typed.level)) correction.component = "";
    if (typed.level !== base.values.level) Object.assign(correction, { members: [], candidates: [] });
    return write(`${pathOf(entry)}/corrections`, { correction, reason, expected_version: base.version });
  };
  const components = siblings.filter((each) => each.level === "component").map((each) => [each.entity_id, each.label]);
  ask(
    { title: "Correct the entity", submit: "Save", edits, run },
    input("Name", "label", { value: values.label, required: true }),
    textarea("Description", "description", {
      value: values.description,
      hint: "Its knowledge is flagged, and changes only when you apply the correction there.",
    }),
    select(
      "Level",
      "level",
      LEVELS.map((level) => [level, capital(level)]),
      values.level,
    ),
    select("Is it clear what is meant?", "status", STATUSES, values.status),
    input("If not, why", "unresolved_reason", { value: values.unresolved_reason }),
    fold(
      "Qualifiers, doubts and component",
      textarea("Qualifiers", "qualifiers", { value: values.qualifiers, rows: 2, hint: "One a line." }),
      textarea("Doubts", "uncertainties", { value: values.uncertainties, rows: 2, hint: "One a line." }),
      select("Instance or version of", "component", [["", "None"], ...components], values.component),
    ),
    reasonField(),
  );
}

export function merge(entry, siblings) {
  const run = async ({ into, reason }) =>
    addressOf(await write(`${pathOf(entry)}/merge`, { into, reason, expected_version: entry.analysis_revision }));
  const options = siblings.map((each) => [each.entity_id, dotted(each.label, each.level)]);
  ask(
    { title: `Merge ${entry.entity.label} into another entity`, submit: "Merge", run },
    muted("The other takes all its mentions. To join entities of two sources, compare them under Links."),
    select("Merge into", "into", [["", "Choose one"], ...options], "", { required: true }),
    reasonField(),
  );
}

export function split(entry) {
  const { mentions, label } = entry.entity;
  const run = async (values) => {
    const chosen = mentions.map((each) => each.mention_id).filter((id) => values[id]);
    if (!chosen.length) throw refusal("Choose the mentions that mean something else.");
    const body = { mentions: chosen, label: values.label, reason: values.reason };
    return addressOf(await write(`${pathOf(entry)}/split`, { ...body, expected_version: entry.analysis_revision }));
  };
  const option = ({ mention_id, span }) => {
    const passage = entry.passages[mention_id];
    const hint = passage && `…${passage.before.slice(-50)}${span.quote}${passage.after.slice(0, 50)}…`;
    return choice(span.quote, mention_id, { hint });
  };
  ask(
    { title: `Split ${label}`, submit: "Split", run },
    h("fieldset", h("legend", "Mentions that mean something else"), h("div.stack.tight", mentions.map(option))),
    input("Name of the new entity", "label", { required: true }),
    reasonField(),
  );
}
