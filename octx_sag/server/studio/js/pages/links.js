// List the pairs of entities to compare, and the reviews.

import { get } from "../core/api.js";
import { dotted, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { pairEntry } from "../parts/shared-entries.js";
import { entries, pager, tabs } from "../parts/lists.js";

const reviewEntry = ({ review_id, left, right, state, unlinked, journal }) => ({
  title: `${left.entity.label} and ${right.entity.label}`,
  href: `#/links/${review_id}`,
  detail: dotted(`${left.source_name} and ${right.source_name}`, when(journal.at(-1).at)),
  aside: badge(unlinked ? "unlinked" : state),
});

export async function linksPage({ tab, offset }) {
  const found = await get(tab ? "/links" : "/links/pairs", { offset });
  const nothing = tab
    ? empty(
        "link",
        "No reviews yet",
        "A review starts when you compare two entities.",
        linkButton("See what to compare", "#/links"),
      )
    : empty(
        "link",
        "Nothing to compare",
        "Pairs appear here when two sources name an entity alike. Extract from another source to find more.",
        linkButton("Go to Sources", "#/sources"),
      );
  return page(
    { title: "Links", lead: "Decide whether two sources mean the same thing. Equal names never merge by themselves." },
    tabs("tab", { "": "To decide", reviews: "All reviews" }),
    entries(found.items, tab ? reviewEntry : pairEntry) ?? nothing,
    pager(found),
  );
}
