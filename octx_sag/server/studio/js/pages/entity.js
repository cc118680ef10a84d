// One entity of one source.

import { get } from "../core/api.js";
import { capital } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, link, muted, notice, page, withAside } from "../parts/blocks.js";
import { boundItemEntry, pairEntry } from "../parts/shared-entries.js";
import { button } from "../parts/forms.js";
import { entries, filters, pager, searchBox } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { quotes, sourceWarning } from "../parts/passages.js";
import { correct, merge, split } from "./entity-changes.js";
import { confirmMember } from "./library-object.js";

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
  const { items } = await get("/entities", { window: found.window_id, limit: 1000 });
  const siblings = items.map((each) => each.entity).filter((each) => each.entity_id !== entity.entity_id);
  const actions = [
    siblings.length > 0 && button("Merge", () => merge(found, siblings)),
    mentions.length > 1 && button("Split", () => split(found)),
    button("Correct", () => correct(found, siblings)),
  ];
  const noPairs = muted(plainly(pairs.error?.message) || "No other source has an entity of this name left to compare.");
  return page(
    {
      title: entity.label,
      back: ["All entities", "#/library?tab=entities"],
      lead,
      actions,
    },
    sourceWarning(found.source),
    entity.status === "unresolved" &&
      notice(
        "warn",
        "While it is unresolved it cannot be linked.",
        button("Resolve it", () => correct(found, siblings), "small"),
      ),
    owner && owner.entity_revision !== entity.revision && unconfirmedNotice(found),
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

function unconfirmedNotice({ entity, owner }) {
  const confirm = async () => confirmMember((await get(`/library/${owner.object_id}`)).head, entity);
  return notice(
    "warn",
    `It was corrected after it was linked. Its knowledge is stale until you confirm that it is still ${owner.label}.`,
    button("Confirm it in the Library", confirm, "small"),
  );
}
