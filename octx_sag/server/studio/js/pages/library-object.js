// One library object: its members, and the knowledge about them.

import { get, write } from "../core/api.js";
import { href } from "../core/navigation.js";
import { capital, count, dotted, shortId, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, linkButton, muted, page, timeline, withAside } from "../parts/blocks.js";
import { boundItemEntry } from "../parts/shared-entries.js";
import { input, reasonField, textarea } from "../parts/fields.js";
import { ask, button } from "../parts/forms.js";
import { entries, pager } from "../parts/lists.js";

export async function libraryObjectPage(_, id) {
  const path = `/library/${id}`;
  const [found, history] = await Promise.all([get(path), get(`${path}/history`)]);
  const { head } = found;
  const actions = [
    button("Rename or describe", () => describe(path, head)),
    found.selection.length > 0 && linkButton("Make a carrier", href("/carriers/new", { object: id }), "primary"),
  ];
  const step = ({ revision, label, members, actor, created_at, reason }) => [
    `Revision ${revision}: ${label}, ${count(members.length, "member")}`,
    dotted(actor, when(created_at)),
    reason,
  ];
  return page(
    { title: head.label, back: ["Library", "#/library"], lead: [tag(capital(head.level)), head.description], actions },
    withAside(
      [
        card(
          "Members",
          entries(found.members, (member) => memberEntry(head, member)) ??
            muted("It has none left. Its history stays."),
        ),
        card(
          "Knowledge about it",
          entries(found.knowledge, boundItemEntry) ?? muted("No statement names its members."),
        ),
        pager(found),
      ],
      card("History", timeline(history.toReversed().map(step))),
    ),
  );
}

function memberEntry(head, { entity_id, entry, state, rationale }) {
  const member = { entity_id, label: entry?.entity.label ?? `Entity ${shortId(entity_id)}` };
  return {
    title: member.label,
    href: entry && `#/library/entities/${entity_id}`,
    detail: dotted(entry?.source_name, rationale),
    aside: [
      state !== "current" && badge(state),
      state === "corrected" && button("Confirm", () => confirmMember(head, member), "small"),
      button("Unlink", () => unlinkMember(head, member), "small"),
    ],
  };
}

const changeMember =
  (head, { entity_id }, change) =>
  ({ reason }) =>
    write(`/library/${head.object_id}/members/${entity_id}/${change}`, { expected_version: head.revision, reason });

export function confirmMember(head, entity) {
  ask(
    { title: `Is ${entity.label} still ${head.label}?`, submit: "Confirm", run: changeMember(head, entity, "confirm") },
    muted("It was corrected after it was linked."),
    reasonField(),
  );
}

function unlinkMember(head, entity) {
  ask(
    { title: `Unlink ${entity.label}?`, submit: "Unlink", danger: true, run: changeMember(head, entity, "unlink") },
    muted("The entity and its knowledge stay. Linking it again takes a new review."),
    reasonField(),
  );
}

function describe(path, head) {
  const stateOf = ({ revision, label, description, members }) => ({
    version: revision,
    values: { label, description },
    context: { members: members.length },
  });
  const edits = { opened: stateOf(head), latest: async () => stateOf((await get(path)).head) };
  const run = (values, { version }) => write(path, { ...values, expected_version: version }, "PATCH");
  ask(
    { title: "Rename or describe", submit: "Save", edits, run },
    input("Name", "label", { value: head.label, required: true, hint: "Published Packages call the entity this." }),
    textarea("Description", "description", { value: head.description }),
    reasonField(),
  );
}
