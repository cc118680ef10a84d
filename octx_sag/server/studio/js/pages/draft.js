// Review one draft.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, hereWith } from "../core/navigation.js";
import { capital, dotted, spaced, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, fold, link, muted, notice, page, withAside } from "../parts/blocks.js";
import { diff } from "../parts/code.js";
import { contentField, editedContent } from "../parts/content-editor.js";
import { action, ask, choice, form, input, radios, reasonField } from "../parts/forms.js";
import { entries } from "../parts/lists.js";
import { markdown, withoutTitle } from "../parts/markdown.js";
import { toast } from "../parts/toast.js";

export async function draftPage({ target }, id) {
  const review = await get(`/drafts/${id}`, { target });
  const { draft } = review;
  const [prose, { yaml }] = await Promise.all([
    markdown(review.markdown),
    post("/studio/content/text", { content: review.content }),
  ]);
  const pending = draft.status === "pending";
  const editor = fold("Edit before approving", contentField(yaml));
  const content = [
    draft.warnings.map((warning) => notice("warn", warning)),
    pending && proposal(draft.bundle.resolution_proposal),
    pending && review.diff && card(["What it changes in ", itemLink(review.target)], diff(review.diff.text)),
    card(null, withoutTitle(prose, draft.title), pending && editor),
  ];
  const lead = [badge(draft.status), dotted(capital(spaced(draft.knowledge_type)), review.topic), review.tags.map(tag)];
  return page(
    { title: draft.title, back: ["Drafts", "#/drafts"], lead },
    withAside(content, [
      pending ? [decision(review, editor.querySelector("textarea")), similar(review)] : outcome(draft),
      origin(draft),
    ]),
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

function decision({ draft, target, relations }, editor) {
  const advice = draft.bundle.resolution_proposal;
  const isProposed = target && advice?.target_item_id === target.knowledge_id;
  const options = [["save_new", "A new item"]];
  if (target) {
    options.push(["merge", "A merge", `Replaces the content of “${target.title}”, and adds these tags.`]);
    options.push(["update", "An update", "Replaces its content, topic and tags."]);
  }
  const run = async (values) => {
    const kept = (wanted) =>
      relations.map((each) => each.index).filter((index) => (values[`relation-${index}`] === "keep") === wanted);
    const { notes } = await post(`/drafts/${draft.draft_id}/approve`, {
      expected_version: draft.version,
      action: values.action ?? "save_new",
      ...(target &&
        values.action !== "save_new" && { target: target.knowledge_id, expected_target_version: target.version }),
      content: editor.value === editor.defaultValue ? null : await editedContent({ yaml: editor.value }),
      accept_relations: kept(true),
      drop_relations: kept(false),
      reason: values.reason,
    });
    await moveOn([`Approved “${draft.title}”.`, ...notes].join(" "));
  };
  const ignore = async () => {
    await post(`/drafts/${draft.draft_id}/ignore`, {
      expected_version: draft.version,
      reason: element.elements.reason.value,
    });
    await moveOn(`Ignored “${draft.title}”.`);
  };
  // An assistant that read an older version would undo what has changed since, so nothing is chosen for the reviewer.
  const isStale = isProposed && advice.expected_target_version !== target.version;
  const element = form(
    { submit: "Approve", beside: action("Ignore", ignore), run },
    isStale && notice("warn", "The item has changed since the assistant read it. Check what this draft would undo."),
    target
      ? radios("Save it as", "action", options, isStale ? null : isProposed ? advice.action : "merge")
      : muted("Approving saves it as a new, retained item."),
    relations.map(relationChoice),
    reasonField(),
  );
  return card("Your decision", element);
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

async function moveOn(message) {
  toast(message);
  const [next] = (await get("/drafts", { limit: 1 })).drafts;
  go(next ? `#/drafts/${next.draft_id}` : "#/drafts");
}

function similar({ similar }) {
  const list = entries(similar, (item) => ({
    title: item.title,
    href: hereWith({ target: item.knowledge_id }),
    detail: "Compare with the draft",
  }));
  const run = async ({ words }) => {
    const [best] = (await get("/knowledge", { q: words, limit: 1 })).items;
    go(hereWith({ target: best?.knowledge_id ?? words.trim() }));
  };
  const find = () =>
    ask(
      { title: "Compare with an item", submit: "Compare", run },
      input("Words of its title, or its ID", "words", { required: true }),
    );
  return card(
    null,
    h("div.row.apart", h("h2", "Similar items"), action("Find one", find, "small")),
    list ?? muted("No item has the words of this title."),
  );
}

function outcome({ status, actor, reason, resolved_at, knowledge_id }) {
  const item = knowledge_id && link("Open the item", `#/knowledge/${knowledge_id}`);
  return card(
    "Decision",
    facts({ Outcome: capital(status), By: actor, When: when(resolved_at), Reason: reason }),
    item,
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
