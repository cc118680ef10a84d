// One knowledge item, at one of its revisions, with the evidence for it.

import { get, post, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/navigation.js";
import { capital, count, dotted, shortId, spaced, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, link, linkButton, muted, notice, page, row, timeline, withAside } from "../parts/blocks.js";
import { diff } from "../parts/code.js";
import { reasonField } from "../parts/fields.js";
import { action, ask, button } from "../parts/forms.js";
import { entries, filterSelect, filters } from "../parts/lists.js";
import { quotes, sourceWarning } from "../parts/passages.js";
import { markdown, withoutTitle } from "../parts/prose.js";
import { toast } from "../parts/toast.js";
import { relabel } from "./item-editor.js";
import { staleNotice } from "./item-stale.js";

export async function itemPage(query, id) {
  const path = `/knowledge/${id}`;
  const [item, history, relations] = await Promise.all([get(path), get(`${path}/history`), get(`${path}/relations`)]);
  const revision = history.revisions[query.revision - 1] ?? item.head;
  const isHead = revision.number === item.revision;
  const [text, source, changes] = await Promise.all([
    post("/studio/content/page", { content: revision.content }),
    revision.grounding.analysis && get(`${path}/source`, { revision: revision.number }),
    history.revisions.length > 1 && comparison(path, revision, history, Number(query.against)),
  ]);
  const actions = [
    button("Topic and tags", () => relabel(item)),
    linkButton("Edit", href(`${path}/edit`, { from: !isHead && revision.number })),
    revision.status === "discarded"
      ? undoDiscard(item, revision, "Undo the discard")
      : button("Discard", () => decide(item, revision, history, "discard"), "danger"),
    revision.status !== "retained" && button("Retain", () => decide(item, revision, history, "retain"), "primary"),
  ];
  const lead = [
    badge(revision.status),
    dotted(`Revision ${revision.number}`, capital(spaced(item.kind)), item.topic),
    item.tags.map(tag),
  ];
  return page(
    { title: revision.content.title, back: ["Knowledge", "#/knowledge"], lead, actions },
    !isHead &&
      notice("info", h("p", `The item is at revision ${item.revision}, not this one. `, link("Go there", `#${path}`))),
    isHead && source && (await staleNotice(item, source)),
    withAside(
      [
        card(null, withoutTitle(await markdown(text.markdown), revision.content.title)),
        changes,
        source && evidence(revision, source),
      ],
      [source && entities(source), related(item, relations), revisions(path, history), about(item, revision, history)],
    ),
  );
}

async function comparison(path, { number, parent_id }, history, asked) {
  const others = history.revisions.filter((each) => each.number !== number);
  const parent = others.find((each) => each.revision_id === parent_id);
  const against = (others.find((each) => each.number === asked) ?? parent ?? others[0]).number;
  const [older, newer] = [Math.min(against, number), Math.max(against, number)];
  const { text } = await get(`${path}/diff`, { old: older, new: newer });
  const options = others.map((each) => [each.number, `Compare with revision ${each.number}`]);
  return card(
    null,
    h(
      "div.row.apart",
      h("h2", `Changes from revision ${older} to ${newer}`),
      others.length > 1 && filters(filterSelect("against", "Compare with", options, against)),
    ),
    diff(text),
  );
}

function evidence({ content }, source) {
  const claims = [{ text: "The item as a whole" }, ...content.statements].map(({ statement_id, text }) => {
    const bearing = source.evidence.filter((each) =>
      statement_id ? each.statement_ids.includes(statement_id) : !each.statement_ids.length,
    );
    const classes = bearing.map((each) => dotted(capital(each.stance), spaced(each.basis), each.interpretation));
    return (
      bearing.length > 0 &&
      h(
        "div.stack.tight",
        h("h3", text),
        quotes(bearing),
        [...new Set(classes)].map((each) => h("small", each)),
      )
    );
  });
  return card(
    ["Evidence in ", link(source.source_name, `#/sources/${source.binding.window_id}`)],
    sourceWarning(source.source),
    h("div.stack", claims),
    source.limitations.map((each) => muted(each)),
  );
}

function entities(source) {
  const list = entries(source.entities, (each) => ({
    title: each.label,
    href: `#/library/entities/${each.entity_id}`,
    aside: tag(capital(each.level)),
  }));
  return list && card("Entities", list);
}

function related({ knowledge_id }, relations) {
  const list = entries(relations, (each) => {
    const [end, detail] =
      each.source_id === knowledge_id
        ? ["target", `This → ${spaced(each.type)} → it`]
        : ["source", `It → ${spaced(each.type)} → this`];
    return { title: each[`${end}_title`], href: `#/knowledge/${each[`${end}_id`]}`, detail };
  });
  return list && card("Related", list);
}

function revisions(path, history) {
  const step = ({ number, status, actor, created_at, reason, decisions }) => [
    row(link(`Revision ${number}`, href(path, { revision: number })), badge(status)),
    dotted(actor, when(created_at)),
    ...new Set([reason, ...decisions.map((decision) => decision.reason)]),
  ];
  return card("History", timeline(history.revisions.toReversed().map(step)));
}

function about({ knowledge_id }, { grounding: { provenance } }, { reuses }) {
  const from = provenance.draft_id
    ? link("A draft", `#/drafts/${provenance.draft_id}`)
    : provenance.model && `Extraction (${provenance.model})`;
  return card(
    "About",
    facts({ ID: h("code", shortId(knowledge_id)), From: from, Reused: count(reuses, "time") }),
    h("small", "Retained means kept, not fact-checked."),
  );
}

function decide(item, revision, history, verdict) {
  const { number } = revision;
  const run = async ({ reason }) => {
    const body = { verdict, revision: number, expected_version: item.version, reason };
    const decided = await write(`/knowledge/${item.knowledge_id}/decisions`, body);
    toast(`${capital(verdict)}ed revision ${number}.`, verdict === "discard" && undoDiscard(decided, revision, "Undo"));
  };
  ask(
    { title: `${capital(verdict)} revision ${number}`, submit: capital(verdict), danger: verdict === "discard", run },
    verdict === "discard" && muted(effectOfDiscarding(item, revision, history), " You can undo this."),
    reasonField(),
  );
}

function effectOfDiscarding(item, { number, status }, history) {
  if (number !== item.revision) return `The item stays at revision ${item.revision}.`;
  const retained = history.revisions.findLast((each) => each.number < number && each.status === "retained");
  if (status === "candidate" && retained) return `Revision ${retained.number} is retained, and stays in use.`;
  return "The whole item goes out of use: assistants and new carrier versions do not get it.";
}

function undoDiscard({ knowledge_id, version }, { number }, label) {
  const run = async () => {
    await write(`/knowledge/${knowledge_id}/undo`, { expected_version: version, revision: number });
    return href(`/knowledge/${knowledge_id}`, { revision: number });
  };
  return action(label, run);
}
