// List and filter the knowledge items, and write a new one.

import { get, post } from "../core/api.js";
import { go } from "../core/navigation.js";
import { capital, commaList, spaced } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { contentField, editedContent } from "../parts/content-editor.js";
import { action, ask, choice, input, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { entries, filterSelect, filters, pager, searchBox, tabs } from "../parts/lists.js";

const KINDS = [
  "concept",
  "procedure",
  "comparison",
  "mechanism",
  "structure",
  "claim_evidence",
  "question",
  "decision",
  "event",
  "expression",
  "statements",
];

export async function knowledgePage(query) {
  const [found, topics, tags] = await Promise.all([get("/knowledge", query), get("/topics"), get("/tags")]);
  const named = (all, labels) => [["", all], ...labels.map(({ name }) => [name, name])];
  const list = entries(found.items, (item) => ({
    title: item.title,
    href: `#/knowledge/${item.knowledge_id}`,
    detail: item.summary,
    aside: [item.topic && tag(item.topic), badge(item.status)],
  }));
  const isFiltered = Object.values(query).some(Boolean);
  const nothing = isFiltered
    ? empty("search", "No item matches", "Try other words, or drop a filter.", linkButton("Show all", "#/knowledge"))
    : empty(
        "book",
        "No knowledge yet",
        "Approve a draft, extract from a source, or write an item yourself.",
        linkButton("Review drafts", "#/drafts", "primary"),
      );
  return page(
    {
      title: "Knowledge",
      lead: "Your own items. Each change is a new revision, and none is lost.",
      actions: action([icon("plus"), "New item"], chooseKind),
    },
    (list || isFiltered) && [
      tabs("status", { "": "All", candidate: "Candidates", retained: "Retained", discarded: "Discarded" }),
      filters(
        searchBox("Search your knowledge"),
        filterSelect("topic", "Topic", named("Any topic", topics)),
        filterSelect("tag", "Tag", named("Any tag", tags)),
      ),
    ],
    list ?? nothing,
    pager(found),
  );
}

function chooseKind() {
  const run = async ({ kind }) => write((await get("/studio/content/blank", { kind })).yaml);
  ask(
    { title: "New item", submit: "Continue", run },
    select(
      "Kind",
      "kind",
      KINDS.map((kind) => [kind, capital(spaced(kind))]),
    ),
  );
}

function write(yaml) {
  const run = async (values) => {
    const labels = { topic: values.topic || null, tags: commaList(values.tags) };
    const item = await post("/knowledge", {
      content: await editedContent(values),
      retain: Boolean(values.retain),
      ...labels,
    });
    go(`#/knowledge/${item.knowledge_id}`);
  };
  ask(
    { title: "Write the item", wide: true, submit: "Save", run },
    contentField(yaml),
    input("Topic (optional)", "topic"),
    input("Tags (optional)", "tags", { hint: "Separated by commas." }),
    choice("Retain it", "retain", { checked: true }),
  );
}
