// List the library's objects, and the entities of all sources.

import { get } from "../core/api.js";
import { hereWith } from "../core/navigation.js";
import { capital, count, dotted } from "../core/words.js";
import { tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { entityEntry } from "../parts/shared-entries.js";
import { entries, filters, pager, searchBox, tabs } from "../parts/lists.js";

const objectEntry = ({ object_id, label, description, members, level }) => ({
  title: label,
  href: `#/library/${object_id}`,
  detail: dotted(description, count(members.length, "member")),
  aside: tag(capital(level)),
});

export async function libraryPage({ tab, q, offset }) {
  const found = await get(tab ? "/entities" : "/library", { q, offset });
  const list = entries(found.items, tab ? entityEntry : objectEntry);
  return page(
    { title: "Library", lead: "The things that you know about, each gathered from the sources that name it." },
    tabs("tab", { "": "Objects", entities: "All entities" }),
    (list || q) && filters(searchBox("Find by name")),
    list ?? nothing(tab, q),
    pager(found),
  );
}

function nothing(tab, q) {
  if (q)
    return empty("search", "Nothing has that name", "Try a part of it.", linkButton("Show all", hereWith({ q: "" })));
  if (tab)
    return empty(
      "library",
      "No entities yet",
      "They are found when you extract from a source.",
      linkButton("Go to Sources", "#/sources", "primary"),
    );
  return empty(
    "library",
    "The library is empty",
    "An object is made when you link the entities of two sources.",
    linkButton("Decide on links", "#/links", "primary"),
  );
}
