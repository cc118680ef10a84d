// Make a carrier, or its next version, beside a preview that follows each change.

import { ApiError, get, post } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { badge } from "../parts/badges.js";
import { card, fold, muted, notice, page, row } from "../parts/blocks.js";
import { mainPath, textOf, withText } from "../parts/carrier-files.js";
import { diff, snippet } from "../parts/code.js";
import { form, input, radios, textarea } from "../parts/forms.js";
import { itemPicker } from "../parts/item-picker.js";
import { toast } from "../parts/toast.js";

const KINDS = [
  ["skill", "Skill", "An Agent Skills folder."],
  ["prompt", "Prompt", "One Markdown file."],
  ["collection", "Collection", "The items alone, to publish and search."],
];

export async function carrierEditorPage({ object }, id) {
  const [baseline, files] = id ? await Promise.all([get(`/carriers/${id}`), get(`/carriers/${id}/files`)]) : [];
  const main = files?.find((file) => file.path === mainPath(baseline));
  const chosen = new Map((baseline?.pins ?? (await itemsOf(object))).map((item) => [item.knowledge_id, item]));
  const pane = h("div.stack");
  let [shown, timer, latest] = [null, 0, 0];

  const plan = () => {
    const { name, kind, description, text } = editor.elements;
    // A text box turns each line end into LF, so text that was not edited is not sent back.
    const isEdited = text && text.value !== text.defaultValue.replace(/\r\n?/g, "\n");
    const edited = isEdited ? files.map((file) => (file === main ? withText(file, text.value) : file)) : null;
    const change = { items: [...chosen.keys()], description: description.value || null, files: edited };
    return id ? { change } : { name: name.value, kind: kind.value, change };
  };
  const preview = async () => {
    const [turn, body] = [++latest, plan()];
    if (!chosen.size || body.name === "")
      return put(pane, muted("Give it a name and choose some knowledge, and it appears here."));
    const found = await post(id ? `/carriers/${id}/preview` : "/carriers/preview", body).catch((error) => error);
    if (turn !== latest) return;
    shown = found instanceof Error ? null : { body, token: found.token };
    put(pane, shown ? describe(found) : notice("warn", found.message));
  };
  const changed = () => {
    [shown, latest] = [null, latest + 1];
    clearTimeout(timer);
    timer = setTimeout(preview, 200);
  };
  const run = async () => {
    clearTimeout(timer);
    if (!shown) await preview();
    if (!shown)
      throw new ApiError(422, { error: { message: "It cannot be saved yet. The preview says what is missing." } });
    const saved = await post(id ? `/carriers/${id}/versions` : "/carriers", { ...shown.body, expected: shown.token });
    toast(
      saved.number === baseline?.number ? "Nothing differs, so no version was made." : `Saved version ${saved.number}.`,
    );
    go(`#/carriers/${saved.carrier_id}`);
  };

  const editor = form(
    { submit: `Save version ${(baseline?.number ?? 0) + 1}`, run },
    !id && [
      input("Name", "name", {
        required: true,
        placeholder: "http-retries",
        hint: "Lower-case letters, digits and hyphens.",
        oninput: changed,
      }),
      h("div", { onchange: changed }, radios("Kind", "kind", KINDS, "skill")),
    ],
    textarea("Description", "description", {
      value: baseline?.description,
      rows: 2,
      hint: "What it is for, and when to use it.",
      oninput: changed,
    }),
    await itemPicker(chosen, changed),
    main &&
      fold(
        "Edit your own text",
        textarea(main.path, "text", {
          value: textOf(main),
          code: true,
          rows: 16,
          hint: "Write outside the two octx:knowledge markers.",
          oninput: changed,
        }),
      ),
  );
  await preview();
  const header = id
    ? { title: `New version of ${baseline.name}`, back: [baseline.name, `#/carriers/${id}`] }
    : { title: "New carrier", back: ["Carriers", "#/carriers"] };
  return page(header, h("div.halves", card(null, editor), card("Preview", pane)));
}

async function itemsOf(object) {
  if (!object) return [];
  const { knowledge, selection } = await get(`/library/${object}`);
  return knowledge.filter((item) => selection.includes(item.knowledge_id));
}

function describe({ baseline, changed, added, replaced, removed, kept, warnings, text, diff: difference }) {
  const line = (state) => (pin) => row(badge(state), pin.title);
  return [
    warnings.map((warning) => notice("warn", warning)),
    !changed && notice("info", `Nothing differs from version ${baseline} yet.`),
    h(
      "div.stack.tight",
      added.map(line("added")),
      replaced.map((each) => each.new).map(line("replaced")),
      removed.map(line("removed")),
      kept.map(line("kept")),
    ),
    text && (baseline && difference ? [diff(difference), fold("The whole text", snippet(text))] : snippet(text)),
  ];
}
