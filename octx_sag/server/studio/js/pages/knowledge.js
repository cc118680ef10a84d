// List and filter the knowledge items.

import { get } from "../core/api.js";
import { href } from "../core/navigation.js";
import { capital, spaced } from "../core/words.js";
import { tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { contentSchema, kindsOf } from "../parts/content-editor.js";
import { select } from "../parts/fields.js";
import { ask, button } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { entries, filterSelect, filters, labelOptions, pager, searchBox, tabs } from "../parts/lists.js";
import { itemBadges } from "../parts/shared-entries.js";

const FRESHNESS = [
  ["", "Stale or not"],
  ["true", "Stale only"],
];

export async function knowledgePage(query) {
  const [found, topics, tags] = await Promise.all([get("/knowledge", query), get("/topics"), get("/tags")]);
  const list = entries(found.items, (item) => ({
    title: item.title,
    href: `#/knowledge/${item.knowledge_id}`,
    detail: item.summary,
    aside: [item.topic && tag(item.topic), itemBadges(item)],
  }));
  const { topic, tag: tagged } = query;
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
      actions: [
        list &&
          (topic || tagged) &&
          linkButton("Make a carrier of these", href("/carriers/new", { topic, tag: tagged })),
        button([icon("plus"), "New item"], chooseKind),
      ],
    },
    (list || isFiltered) && [
      tabs("status", { "": "All", candidate: "Candidates", retained: "Retained", discarded: "Discarded" }),
      filters(
        searchBox("Search your knowledge"),
        filterSelect("topic", "Topic", labelOptions("Any topic", topics)),
        filterSelect("tag", "Tag", labelOptions("Any tag", tags)),
        filterSelect("stale", "Stale", FRESHNESS),
      ),
    ],
    list ?? nothing,
    pager(found),
  );
}

async function chooseKind() {
  const kinds = kindsOf(await contentSchema()).map((kind) => [kind, capital(spaced(kind))]);
  const run = async ({ kind }) => href("/knowledge/new", { kind });
  ask({ title: "New item", submit: "Continue", run }, select("Kind", "kind", kinds));
}
