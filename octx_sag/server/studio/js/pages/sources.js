// List the source windows.

import { get } from "../core/api.js";
import { count, dotted, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { entries, pager } from "../parts/lists.js";

export async function sourcesPage({ offset }) {
  const found = await get("/sources", { offset });
  const list = entries(
    found.items,
    ({ window_id, source_name, lines, excerpt_count, created_at, source, analysis_id }) => ({
      title: source_name,
      href: `#/sources/${window_id}`,
      detail: dotted(
        count(excerpt_count, "excerpt"),
        `lines ${lines.map((range) => range.join("-")).join(", ")}`,
        when(created_at),
      ),
      aside: [
        source.status !== "available" && badge(source.status),
        analysis_id ? badge("admitted", "Extracted") : source.status === "available" && badge("pending", "To extract"),
      ],
    }),
  );
  const add = linkButton([icon("plus"), "Add a source"], "#/sources/new", "primary");
  const how = "Add a chat log or notes, or open an installed document and use it as a source.";
  return page(
    { title: "Sources", lead: "Frozen excerpts that entities and knowledge are extracted from.", actions: list && add },
    list ?? empty("source", "No sources yet", how, add),
    pager(found),
  );
}
