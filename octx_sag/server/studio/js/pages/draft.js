// Review one draft.

import { get, post, refusal, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith } from "../core/navigation.js";
import { capital, dotted, spaced, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, fold, link, muted, notice, page, row, withAside } from "../parts/blocks.js";
import { diff } from "../parts/code.js";
import { contentField, finished } from "../parts/content-editor.js";
import { choice, input, radios, reasonField } from "../parts/fields.js";
import { action, ask, button, form } from "../parts/forms.js";
import { isSame } from "../parts/keeping.js";
import { entries } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { markdown, withoutTitle } from "../parts/prose.js";
import { toast } from "../parts/toast.js";

export async function draftPage({ target }, id) {
  const review = await get(`/drafts/${id}`, { target });
  const { draft } = review;
  const pending = draft.status === "pending";
  const content = [
    draft.warnings.map((warning) => notice("warn", plainly(warning))),
    pending && proposal(draft.bundle.resolution_proposal),
    pending && review.diff && card(["What it changes in ", itemLink(review.target)], diff(review.diff.text)),
    card(null, withoutTitle(await markdown(review.markdown), draft.title)),
    pending && (await decision(review)),
  ];
  const lead = [badge(draft.status), dotted(capital(spaced(draft.knowledge_type)), review.topic), review.tags.map(tag)];
  return page(
    { title: draft.title, back: ["Drafts", "#/drafts"], lead },
    withAside(content, [pending ? similar(review) : outcome(draft), origin(draft)]),
  );
}

const itemLink = (item) => link(item.title, `#/knowledge/${item.knowledge_id}`);

function proposal(advice) {
  if (!advice) return null;
  const verb = { save_new: "saving it as new", merge: "a merge", update: "an update" }[advice.action];
  const changes = Object.entries(advice.change_summary).map(([kind, lines]) => [capital(kind), lines.join("\n")]);
  return notice(
    "info",
    h("strong", `The assistant proposes ${verb}`),
    advice.reason,
    facts(Object.fromEntries(changes)),
  );
}

/** A decision rests on the draft, and on the item that it would replace. */
async function stateOf({ draft, content, target }) {
  const item = target && (await get(`/knowledge/${target.knowledge_id}`));
  const text = item && (await post("/studio/content/page", { content: item.head.content })).markdown;
  return {
    version: { draft: draft.version, target: target?.version },
    values: { content },
    context: {
      decision: capital(draft.status),
      the_item: item && { text, topic: item.topic, tags: item.tags, decision: capital(item.status) },
    },
  };
}

async function decision(review) {
  const { draft, target, relations } = review;
  const path = `/drafts/${draft.draft_id}`;
  const run = async (values, { version }) => {
    const kept = (wanted) =>
      relations.map((each) => each.index).filter((index) => (values[`relation-${index}`] === "keep") === wanted);
    const { notes } = await write(`${path}/approve`, {
      expected_version: version.draft,
      action: values.action ?? "save_new",
      ...(target &&
        values.action !== "save_new" && { target: target.knowledge_id, expected_target_version: version.target }),
      content: isSame(values.content, review.content) ? null : finished(values.content),
      accept_relations: kept(true),
      drop_relations: kept(false),
      reason: values.reason,
    });
    toast([`Approved “${draft.title}”.`, ...notes].join(" "));
    return nextDraft();
  };
  const ignore = async ({ reason }, { version }) => {
    const ignored = await write(`${path}/ignore`, { expected_version: version.draft, reason });
    toast(`Ignored “${draft.title}”.`, reopen(ignored, "Undo"));
    return nextDraft();
  };
  const edits = {
    opened: await stateOf(review),
    latest: async () => stateOf(await get(path, { target: target?.knowledge_id })),
  };
  const element = form(
    { title: `Review “${draft.title}”`, submit: "Approve", others: [["Ignore", ignore]], edits, run },
    fold("Edit before approving", await contentField(review.content)),
    target ? howToSave(review) : muted("Approving saves it as a new, retained item."),
    relations.map(relationChoice),
    reasonField(),
  );
  return card("Your decision", element);
}

function howToSave({ draft, target }) {
  const advice = draft.bundle.resolution_proposal;
  const isProposed = advice?.target_item_id === target.knowledge_id;
  const options = [
    ["save_new", "A new item"],
    ["merge", "A merge", `Replaces the content of “${target.title}”, and adds these tags.`],
    ["update", "An update", "Replaces its content, topic and tags."],
  ];
  if (!isProposed) return radios("Save it as", "action", options, "merge");
  if (advice.expected_target_version === target.version) return radios("Save it as", "action", options, advice.action);
  // An assistant that read an older version would undo what has changed since, so nothing is chosen for the reviewer.
  return [
    notice("warn", "The item has changed since the assistant read it. Check what this draft would undo."),
    radios("Save it as", "action", options),
  ];
}

function relationChoice({ index, type, incoming, other_title, needs_decision }) {
  const ends = ["This", `“${other_title}”`];
  const [from, to] = incoming ? [ends[1], "this"] : ends;
  const [name, label] = [`relation-${index}`, `${from} → ${spaced(type)} → ${to}`];
  return needs_decision
    ? radios(label, name, [
        ["keep", "Accept this causal claim"],
        ["drop", "Drop it"],
      ])
    : choice("Make the relation", name, { value: "keep", checked: true, hint: label });
}

async function nextDraft() {
  // The decision is made, even if the list cannot be read now.
  const found = await get("/drafts", { limit: 1 }).catch(() => null);
  return found?.drafts.length ? `#/drafts/${found.drafts[0].draft_id}` : "#/drafts";
}

function reopen({ draft_id, version }, label) {
  const run = async () => {
    await write(`/drafts/${draft_id}/reopen`, { expected_version: version });
    return `#/drafts/${draft_id}`;
  };
  return action(label, run, "small");
}

function similar({ similar }) {
  const list = entries(similar, (item) => ({
    title: item.title,
    href: hereWith({ target: item.knowledge_id }),
    detail: "Compare with the draft",
  }));
  const run = async ({ words }) => {
    const [best] = (await get("/knowledge", { q: words, limit: 1 })).items;
    const found = best ?? (await get(`/knowledge/${encodeURIComponent(words.trim())}`).catch(() => null));
    if (!found) throw refusal("No item has these words, or this ID.");
    return hereWith({ target: found.knowledge_id });
  };
  const find = () =>
    ask(
      { title: "Compare with an item", submit: "Compare", run },
      input("Words of its title, or its ID", "words", { required: true }),
    );
  return card(
    null,
    h("div.row.apart", h("h2", "Similar items"), button("Find one", find, "small")),
    list ?? muted("No item has the words of this title."),
  );
}

function outcome(draft) {
  const { status, actor, reason, resolved_at, knowledge_id } = draft;
  const item = knowledge_id && link("Open the item", `#/knowledge/${knowledge_id}`);
  return card(
    "Decision",
    facts({ Outcome: capital(status), By: actor, When: when(resolved_at), Reason: reason }),
    row(item, status === "ignored" && reopen(draft, "Review it again")),
  );
}

function origin({ provider, provenance, bundle }) {
  const pointers = bundle.evidence_selectors.map((each) =>
    h(
      "div",
      each.message_ref ??
        each.source_ref ??
        (each.line_start ? `lines ${each.line_start} to ${each.line_end}` : `characters ${each.start} to ${each.end}`),
    ),
  );
  return card(
    "Where it comes from",
    facts({
      Provider: provider,
      Model: provenance.reported_model,
      Conversation: provenance.conversation_ref,
      Address: provenance.source_url,
      "Points at": pointers.length > 0 && pointers,
    }),
    h("small", "This is the assistant's word, and was not checked. It is never published."),
  );
}
