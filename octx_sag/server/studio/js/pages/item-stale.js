// Why an item is stale, with each step that clears the warning.

import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { link, muted, notice, row } from "../parts/blocks.js";
import { reasonField, select } from "../parts/fields.js";
import { action, ask, button } from "../parts/forms.js";
import { confirmMember } from "./library-object.js";

/** `source` is what the item's head revision rests on. */
export async function staleNotice(item, source) {
  const stale = source.entities.filter((each) => source.stale_entity_ids.includes(each.entity_id));
  if (!stale.length) return null;
  const { items: current } = await get("/entities", { window: source.binding.window_id, limit: 1000 });
  const entryOf = ({ entity_id }) => current.find((each) => each.entity.entity_id === entity_id);
  const corrected = stale.filter((bound) => entryOf(bound)?.entity.revision !== bound.revision);
  const path = `/knowledge/${item.knowledge_id}/apply-correction`;
  return notice(
    "warn",
    h("strong", "An entity that it names has been corrected"),
    source.has_correction && [
      corrected.map((bound) => change(bound, entryOf(bound)?.entity)).join(" "),
      "Applying the correction makes a new revision for you to review.",
      row(
        action("Apply the correction", () => write(path, { expected_version: item.version }), "small"),
        button("Name another entity", () => chooseEntities(path, item, corrected, current), "small"),
      ),
    ],
    source.needs_confirm.map(confirmation),
  );
}

function confirmation({ entity_id, label, object_id, object_label, object_version }) {
  const object = { object_id, label: object_label, revision: object_version };
  const inLibrary = link(object_label, `#/library/${object_id}`);
  return [
    h("p", `The Library holds it as it was. Confirm that “${label}” is still `, inLibrary, "."),
    button("Confirm it in the Library", () => confirmMember(object, { entity_id, label }), "small"),
  ];
}

function change(bound, now) {
  if (!now) return `“${bound.label}” was merged into another.`;
  return now.label === bound.label ? `“${bound.label}” was changed.` : `“${bound.label}” is now “${now.label}”.`;
}

function chooseEntities(path, item, corrected, current) {
  const options = current.map(({ entity }) => [entity.entity_id, entity.label]);
  const run = ({ reason, ...replace }) => write(path, { expected_version: item.version, replace, reason });
  ask(
    { title: "Name another entity", submit: "Apply", run },
    muted("After a split or a merge, say which entity the statements are about. Their text stays as it is."),
    corrected.map(({ entity_id, label }) => select(`In place of “${label}”`, entity_id, options, entity_id)),
    reasonField(),
  );
}
