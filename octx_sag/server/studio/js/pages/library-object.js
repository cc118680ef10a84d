// One library object: its members, and the knowledge about them.

import { get, patch, post } from "../core/api.js";
import { href, reload } from "../core/navigation.js";
import { capital, count, dotted, shortId, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, linkButton, muted, page, timeline, withAside } from "../parts/blocks.js";
import { boundItemEntry } from "../parts/shared-entries.js";
import { action, ask, input, reasonField, textarea } from "../parts/forms.js";
import { entries, pager } from "../parts/lists.js";

export async function libraryObjectPage(_, id) {
  const path = `/library/${id}`;
  const [found, history] = await Promise.all([get(path), get(`${path}/history`)]);
  const { head } = found;
  const actions = [
    action("Rename or describe", () => describe(path, head)),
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
          entries(found.members, (member) => memberEntry(path, head, member)) ??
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

function memberEntry(path, head, { entity_id, entry, state, rationale }) {
  const title = entry?.entity.label ?? `Entity ${shortId(entity_id)}`;
  const change = (name, options, text) => {
    const run = ({ reason }) =>
      post(`${path}/members/${entity_id}/${name}`, { expected_version: head.revision, reason }).then(reload);
    ask({ ...options, run }, muted(text), reasonField());
  };
  const confirm = () =>
    change(
      "confirm",
      { title: `Is ${title} still ${head.label}?`, submit: "Confirm" },
      "It was corrected after it was linked.",
    );
  const unlink = () =>
    change(
      "unlink",
      { title: `Unlink ${title}?`, submit: "Unlink", danger: true },
      "The entity and its knowledge stay. Linking it again takes a new review.",
    );
  return {
    title,
    href: entry && `#/library/entities/${entity_id}`,
    detail: dotted(entry?.source_name, rationale),
    aside: [
      state !== "current" && badge(state),
      state === "corrected" && action("Confirm", confirm, "small"),
      action("Unlink", unlink, "small"),
    ],
  };
}

function describe(path, head) {
  ask(
    {
      title: "Rename or describe",
      submit: "Save",
      run: (values) => patch(path, { ...values, expected_version: head.revision }).then(reload),
    },
    input("Name", "label", { value: head.label, required: true, hint: "Published Packages call the entity this." }),
    textarea("Description", "description", { value: head.description }),
    reasonField(),
  );
}
