// One entity of one source.

import { get, post } from "../core/api.js";
import { reload } from "../core/navigation.js";
import { capital } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, link, muted, page, withAside } from "../parts/blocks.js";
import { boundItemEntry, pairEntry } from "../parts/shared-entries.js";
import { action, ask, input, reasonField, textarea } from "../parts/forms.js";
import { entries, filters, pager, searchBox } from "../parts/lists.js";
import { quotes, sourceWarning } from "../parts/passages.js";

export async function entityPage({ q }, id) {
  const path = `/entities/${id}`;
  // Recall refuses a name that too many entities share, which is no reason to hide the page.
  const [found, knowledge, pairs] = await Promise.all([
    get(path),
    get(`${path}/knowledge`),
    get(`${path}/pairs`, { name: q }).catch((error) => ({ items: [], error })),
  ]);
  const { entity, owner } = found;
  const mentions = entity.mentions.map(({ span, mention_id }) => ({ span, passage: found.passages[mention_id] }));
  const about = facts({
    Source: link(found.source_name, `#/sources/${found.window_id}`),
    "In the library": owner ? link(owner.label, `#/library/${owner.object_id}`) : "Not linked",
    Qualifiers: entity.qualifiers.join("; "),
    Uncertain: entity.uncertainties.join("; "),
    Unresolved: entity.unresolved_reason,
  });
  const lead = [tag(capital(entity.level)), entity.status === "unresolved" && badge("unresolved"), entity.description];
  const noPairs = muted(pairs.error?.message ?? "No other source has an entity of this name left to compare.");
  return page(
    {
      title: entity.label,
      back: ["All entities", "#/library?tab=entities"],
      lead,
      actions: action("Correct", () => correct(path, found)),
    },
    sourceWarning(found.source),
    withAside(
      [
        card("Mentions", quotes(mentions)),
        card("Knowledge about it", entries(knowledge.items, boundItemEntry) ?? muted("No statement names it.")),
        pager(knowledge),
      ],
      [
        card("About", about),
        card(
          "In other sources",
          filters(searchBox("Look under another name")),
          entries(pairs.items, pairEntry) ?? noPairs,
        ),
      ],
    ),
  );
}

function correct(path, { entity, analysis_revision }) {
  const run = ({ reason, ...correction }) =>
    post(`${path}/corrections`, { correction, reason, expected_version: analysis_revision }).then(reload);
  ask(
    { title: "Correct the entity", submit: "Save", run },
    input("Name", "label", { value: entity.label, required: true }),
    textarea("Description", "description", {
      value: entity.description,
      hint: "Its knowledge is flagged, and changes only when you apply the correction there.",
    }),
    reasonField(),
  );
}
