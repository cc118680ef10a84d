// Make a carrier, or its next version, beside a preview that follows each change.

import { get, post, refusal, write } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { dotted } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, fold, muted, notice, page, row } from "../parts/blocks.js";
import { mainPath, textOf, withText } from "../parts/carrier-files.js";
import { diff, snippet } from "../parts/code.js";
import { input, radios, textarea, valuesOf } from "../parts/fields.js";
import { form } from "../parts/forms.js";
import { allItems, itemPicker, picked } from "../parts/item-picker.js";
import { plainly } from "../parts/messages.js";
import { toast } from "../parts/toast.js";

const KINDS = [
  ["skill", "Skill", "An Agent Skills folder."],
  ["prompt", "Prompt", "One Markdown file."],
  ["collection", "Collection", "The items alone, to publish and search."],
];

const descriptionField = (value) =>
  textarea("Description", "description", { value, rows: 2, hint: "What it is for, and when to use it." });

export async function newCarrierPage({ object, topic, tag }) {
  const plan = ({ name, kind, description, items }) =>
    name && items.length > 0 && { name, kind, change: { items: idsOf(items), description: description || null } };
  const preview = previewPane("/carriers/preview", () => plan(valuesOf(editor)));
  const run = async () => {
    const saved = await write("/carriers", await preview.seen());
    toast("Saved version 1.");
    return `#/carriers/${saved.carrier_id}`;
  };
  const editor = form(
    { title: "New carrier", key: dotted("new", object, topic, tag), submit: "Save version 1", run },
    input("Name", "name", {
      required: true,
      placeholder: "http-retries",
      hint: "Lower-case letters, digits and hyphens.",
    }),
    radios("Kind", "kind", KINDS, "skill"),
    descriptionField(),
    await itemPicker(await firstItems(object, topic, tag)),
  );
  return layout({ title: "New carrier", back: ["Carriers", "#/carriers"] }, editor, preview);
}

async function firstItems(object, topic, tag) {
  if (topic || tag) return allItems({ topic, tag, status: "retained" });
  if (!object) return [];
  const { knowledge, selection } = await get(`/library/${object}`);
  return knowledge.filter((item) => selection.includes(item.knowledge_id));
}

export async function carrierVersionPage(_, id) {
  const path = `/carriers/${id}`;
  const { baseline, files, main, state } = await readCarrier(path);
  const plan = ({ description, items, own_text }) => {
    const isEdited = main && own_text !== state.values.own_text;
    const edited = isEdited ? files.map((file) => (file === main ? withText(file, own_text) : file)) : null;
    // A description that was not typed here leaves the one in the carrier's own text to count.
    const typed = description === baseline.description ? null : description;
    return { change: { items: idsOf(items), description: typed || null, files: edited } };
  };
  // What the knowledge was in the last preview is what a conflict is measured from.
  const notePins = (found) => (state.context = pinsOf(found));
  const preview = previewPane(`${path}/preview`, () => plan(valuesOf(editor)), notePins);
  const latest = async () => {
    const found = await post(`${path}/preview`, { change: { items: idsOf(valuesOf(editor).items) } }).catch(() => null);
    return { ...(await readCarrier(path)).state, context: found ? pinsOf(found) : state.context };
  };
  const run = async (_, { version }) => {
    const saved = await write(`${path}/versions`, { ...(await preview.seen()), expected_version: version });
    toast(saved.number === version ? "Nothing differs, so no version was made." : `Saved version ${saved.number}.`);
    return `#${path}`;
  };
  const title = `New version of ${baseline.name}`;
  const editor = form(
    { title, submit: `Save version ${baseline.number + 1}`, edits: { opened: state, latest }, run },
    descriptionField(baseline.description),
    await itemPicker(baseline.pins),
    main &&
      fold(
        "Edit your own text",
        textarea(main.path, "own_text", {
          value: state.values.own_text,
          code: true,
          rows: 16,
          hint: "If the text has two octx:knowledge markers, write outside them.",
        }),
      ),
  );
  return layout({ title, back: [baseline.name, `#${path}`] }, editor, preview);
}

async function readCarrier(path) {
  const baseline = await get(path);
  const files = await get(`${path}/files`, { number: baseline.number });
  const main = files.find((file) => file.path === mainPath(baseline));
  const values = { description: baseline.description, items: baseline.pins.map(picked) };
  // A text box turns each line end into LF.
  if (main) values.own_text = textOf(main).replace(/\r\n?/g, "\n");
  return { baseline, files, main, state: { version: baseline.number, values } };
}

const idsOf = (items) => items.map((item) => item.knowledge_id);

function pinsOf({ kept, added, replaced }) {
  const pins = [...kept, ...added, ...replaced.map((each) => each.new)];
  const line = ({ title, revision, topic, tags }) => dotted(title, `revision ${revision}`, topic, tags.join(", "));
  return { chosen_items: pins.map(line).sort() };
}

async function layout(header, editor, preview) {
  editor.addEventListener("input", preview.later);
  await preview.now();
  return page(header, h("div.halves", card(null, editor), card("Preview", preview.pane)));
}

/** A pane that shows what `path` answers to `plan()`. `seen()` gives the body that saves just that. */
function previewPane(path, plan, onPreview = () => {}) {
  const pane = h("div.stack");
  let [shown, timer, latest] = [null, 0, 0];
  const now = async () => {
    clearTimeout(timer);
    const [turn, body] = [++latest, plan()];
    if (!body) return put(pane, muted("Give it a name and choose some knowledge, and it appears here."));
    const found = await post(path, body).catch((error) => error);
    if (turn !== latest) return;
    shown = { body, found };
    if (found instanceof Error) return put(pane, notice("warn", plainly(found.message)));
    onPreview(found);
    put(pane, describe(found));
  };
  const later = () => {
    [shown, latest] = [null, latest + 1];
    clearTimeout(timer);
    timer = setTimeout(now, 200);
  };
  const seen = async () => {
    if (!shown || shown.found instanceof Error) await now();
    if (!shown) throw refusal("Give it a name and choose some knowledge first.");
    if (shown.found instanceof Error) throw refusal(shown.found.message);
    return { ...shown.body, expected: shown.found.token };
  };
  return { pane, now, later, seen };
}

function describe({ baseline, changed, added, replaced, retied, removed, kept, warnings, text, diff: difference }) {
  const line = (state) => (pin) => row(badge(state), pin.title);
  return [
    warnings.map((warning) => notice("warn", plainly(warning))),
    !changed && notice("info", `Nothing differs from version ${baseline} yet.`),
    h(
      "div.stack.tight",
      added.map(line("added")),
      replaced.map((each) => each.new).map(line("replaced")),
      retied.map(line("changed")),
      removed.map(line("removed")),
      kept.map(line("kept")),
    ),
    text && (baseline && difference ? [diff(difference), fold("The whole text", snippet(text))] : snippet(text)),
  ];
}
