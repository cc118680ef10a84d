// List the source windows.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dotted, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { empty, linkButton, muted, page } from "../parts/blocks.js";
import { entries, pager } from "../parts/lists.js";

export async function sourcesPage({ offset }) {
  const found = await get("/sources", { offset });
  const list = entries(found.items, ({ window_id, origin, excerpt_count, created_at, source, analysis_id }) => ({
    title: origin.name,
    href: `#/sources/${window_id}`,
    detail: dotted(count(excerpt_count, "excerpt"), when(created_at)),
    aside: [
      source.status !== "available" && badge(source.status),
      analysis_id ? badge("admitted", "Extracted") : badge("pending", "To extract"),
    ],
  }));
  const how = [
    "Add a chat log or notes with ",
    h("code", "octx-sag source add FILE"),
    ", or open an installed document and use it as a source.",
  ];
  return page(
    { title: "Sources", lead: "Frozen excerpts that entities and knowledge are extracted from." },
    list
      ? [list, muted(how)]
      : empty("source", "No sources yet", how, linkButton("Browse Installations", "#/installations")),
    pager(found),
  );
}
