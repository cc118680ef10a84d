// One knowledge item, at one of its revisions, with the evidence for it.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href, reload } from "../core/navigation.js";
import { capital, commaList, count, dotted, shortId, spaced, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, lazyFold, link, muted, notice, page, row, timeline, withAside } from "../parts/blocks.js";
import { diff } from "../parts/code.js";
import { contentField, editedContent } from "../parts/content-editor.js";
import { action, ask, choice, input, reasonField } from "../parts/forms.js";
import { entries } from "../parts/lists.js";
import { markdown, withoutTitle } from "../parts/markdown.js";
import { quotes, sourceWarning } from "../parts/passages.js";
import { toast } from "../parts/toast.js";

export async function itemPage(query, id) {
  const path = `/knowledge/${id}`;
  const [item, history, relations] = await Promise.all([get(path), get(`${path}/history`), get(`${path}/relations`)]);
  const revision = history.revisions[query.revision - 1] ?? item.head;
  const isHead = revision.number === item.revision;
  const [text, source] = await Promise.all([
    post("/studio/content/text", { content: revision.content }),
    revision.grounding.analysis && get(`${path}/source`, { revision: revision.number }),
  ]);
  const changes =
    revision.number > 1 &&
    lazyFold(`Changes from revision ${revision.number - 1}`, async () =>
      diff((await get(`${path}/diff`, { new: revision.number })).text),
    );
  const actions = [
    action("Topic and tags", () => relabel(path, item)),
    action("Edit", () => edit(path, item, text.yaml)),
    revision.status !== "discarded" && action("Discard", () => decide(path, item, revision, "discard"), "danger"),
    revision.status !== "retained" && action("Retain", () => decide(path, item, revision, "retain"), "primary"),
  ];
  const lead = [
    badge(revision.status),
    dotted(`Revision ${revision.number}`, capital(spaced(item.kind)), item.topic),
    item.tags.map(tag),
  ];
  return page(
    { title: revision.content.title, back: ["Knowledge", "#/knowledge"], lead, actions },
    !isHead && notice("info", h("p", "This is an earlier revision. ", link("Go to the newest", `#${path}`), ".")),
    isHead && source?.stale_entity_ids.length > 0 && staleNotice(path, item),
    withAside(
      [
        card(null, withoutTitle(await markdown(text.markdown), revision.content.title), changes),
        source && evidence(revision, source),
      ],
      [source && entities(source), related(item, relations), revisions(path, history), about(item, revision, history)],
    ),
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

function staleNotice(path, item) {
  const apply = () => post(`${path}/apply-correction`, { expected_version: item.version }).then(reload);
  return notice(
    "warn",
    h("strong", "An entity that it names has been corrected"),
    "Applying the correction makes a new revision for you to review.",
    action("Apply the correction", apply, "small"),
  );
}

function decide(path, item, { number }, verdict) {
  const run = async ({ reason }) => {
    await post(`${path}/decisions`, { verdict, revision: number, expected_version: item.version, reason });
    toast(`${capital(verdict)}ed revision ${number}.`);
    reload();
  };
  ask(
    { title: `${capital(verdict)} revision ${number}`, submit: capital(verdict), danger: verdict === "discard", run },
    reasonField(),
  );
}

function edit(path, item, yaml) {
  const run = async (values) => {
    const content = await editedContent(values);
    const saved = await post(`${path}/revisions`, {
      content,
      expected_version: item.version,
      reason: values.reason,
      retain: Boolean(values.retain),
    });
    toast(saved.revision === item.revision ? "The content is the same." : `Saved revision ${saved.revision}.`);
    go(`#${path}`);
  };
  ask(
    { title: "Edit", wide: true, submit: "Save as a new revision", run },
    contentField(yaml),
    reasonField(),
    choice("Retain the new revision", "retain", {
      hint: "Otherwise it is a candidate: a revision inherits no decision.",
    }),
  );
}

function relabel(path, item) {
  const run = ({ topic, tags }) => {
    // A tag may hold a comma itself, so a list that was not touched is not split.
    const change = tags === item.tags.join(", ") ? {} : { add: commaList(tags), remove: item.tags };
    return post(`${path}/labels`, { expected_version: item.version, topic, ...change }).then(reload);
  };
  ask(
    { title: "Topic and tags", submit: "Save", run },
    input("Topic", "topic", { value: item.topic }),
    input("Tags", "tags", { value: item.tags.join(", "), hint: "Separated by commas. A slash nests them." }),
  );
}
