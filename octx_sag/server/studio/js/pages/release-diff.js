// What changed between two kept Releases.

import { get } from "../core/api.js";
import { hereWith } from "../core/navigation.js";
import { capital, number, shortDigest, spaced } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, empty, figures, lazyFold, linkButton, muted, notice, page, table } from "../parts/blocks.js";
import { diff } from "../parts/code.js";
import { entries, filterSelect, filters } from "../parts/lists.js";

const SHOWN = 300;

export async function releaseDiffPage(query, asset) {
  const path = `/installations/${asset}`;
  const [{ releases }, changes] = await Promise.all([
    get(`${path}/history`),
    get(`${path}/diff`, { old: query.old, new: query.new }),
  ]);
  const pair = { old: changes.old.package_digest, new: changes.new.package_digest };
  const options = releases.map((each) => [
    each.package_digest,
    `${each.version} (${shortDigest(each.package_digest)})`,
  ]);
  const { added, removed, edited, moved } = changes.documents;
  const knowledge = entries(changes.knowledge_changes, ({ title, change }) => ({ title, aside: badge(change) }));
  return page(
    {
      title: `Changes from ${changes.old.version} to ${changes.new.version}`,
      back: [changes.new.name, `#${path}?tab=releases`],
    },
    filters(
      "From",
      filterSelect("old", "From", options, pair.old),
      "to",
      filterSelect("new", "To", options, pair.new),
      linkButton("Swap", hereWith({ old: pair.new, new: pair.old })),
    ),
    changes.release_conflict && notice("warn", "These two claim the same version, but their content differs."),
    changes.identical
      ? empty("good", "These are the same Release", "Choose two different ones above.")
      : [
          figures({ Added: added.length, Edited: edited.length, Moved: moved.length, Removed: removed.length }),
          knowledge && card("Knowledge", knowledge),
          documents(path, pair, changes.documents),
          otherChanges(changes),
        ],
  );
}

function documents(path, pair, byKind) {
  const all = Object.entries(byKind).flatMap(([kind, listed]) =>
    listed.map((each) => ({ ...each, kinds: each.edited ? ["edited", kind] : [kind] })),
  );
  const folds = all.slice(0, SHOWN).map(({ kinds, document_id, path: file, old_path }) => {
    const load = async () => diff((await get(`${path}/diff/${document_id}`, pair)).diff);
    return lazyFold([kinds.map((kind) => [badge(kind), " "]), old_path && `${old_path} → `, file], load);
  });
  if (folds.length <= 5) for (const each of folds) each.open = true;
  const rest = all.length > SHOWN && muted(`And ${number(all.length - SHOWN)} more.`);
  return card("Documents", folds.length ? folds : muted("No document differs."), rest);
}

function otherChanges({ records, vectors, extensions, reserved }) {
  const counts = [
    ...Object.entries(records).map(([name, each]) => [capital(spaced(name)), each.added, each.changed, each.removed]),
    ...Object.entries(vectors).map(([name, each]) => [`Vectors of ${name}`, each.added, each.changed, each.removed]),
    ...Object.entries({ "Extension files": extensions, "Indexes and logs": reserved }).map(([name, each]) => [
      name,
      each.added.length,
      each.changed.length,
      each.removed.length,
    ]),
  ].filter(([, ...numbers]) => numbers.some(Boolean));
  return counts.length > 0 && card("Other content", table(["Kind", "Added", "Changed", "Removed"], counts));
}
