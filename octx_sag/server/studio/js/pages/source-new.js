// Add a chat log, notes or an installed document as a source, and choose its lines.

import { upload, withQuery, writeFile } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { count, dotted, when } from "../core/words.js";
import { card, muted, page } from "../parts/blocks.js";
import { failure } from "../parts/failure.js";
import { input, select, textarea, valuesOf } from "../parts/fields.js";
import { form } from "../parts/forms.js";
import { linePicker } from "../parts/line-picker.js";
import { tabs } from "../parts/lists.js";
import { toast } from "../parts/toast.js";

/** With `asset`, the source is that Installation's document at `path`. */
export async function newSourcePage({ tab, asset, path }) {
  const lines = input("Lines", "lines", { hint: "Such as 3-10,14. Leave it empty for all, or tick passages below." });
  const conversations = h("div.stack");
  const passages = h("div.stack");
  let [timer, latest] = [0, 0];

  const sourceNow = () => {
    const { file, name, notes, conversation } = valuesOf(editor);
    if (asset) return { query: { asset, document: path }, body: null };
    if (tab) return notes.trim() && { query: { name: name || "notes.md" }, body: notes };
    return file.name && { query: { name: file.name, conversation }, body: file };
  };
  const look = async () => {
    const [turn, source] = [++latest, sourceNow()];
    if (!source) return put(passages);
    put(passages, muted("Reading it…"));
    const found = await upload(withQuery("/sources/outline", source.query), source.body).catch((error) => error);
    if (turn !== latest) return;
    if (found instanceof Error) return put(passages, failure(found));
    if (!conversations.firstChild && found.conversations.length > 1) put(conversations, chooser(found, look));
    put(passages, found.excerpts.length > 0 && linePicker(found.excerpts, lines.querySelector("input")));
  };
  const onFile = () => {
    put(conversations);
    look();
  };
  const onNotes = () => {
    clearTimeout(timer);
    timer = setTimeout(look, 400);
  };
  const run = async (values) => {
    const { query, body } = sourceNow() || { query: {}, body: "" };
    const windows = await writeFile("/sources/windows", { ...query, lines: values.lines }, body);
    if (windows.length === 1) return `#/sources/${windows[0].window_id}`;
    toast(`It is in ${windows.length} sources, since one holds only so much.`);
    return "#/sources";
  };

  const fileFields = () =>
    input("File", "file", {
      type: "file",
      required: true,
      hint: "A chat log, an export of conversations, or any text. Only what you choose is kept.",
      onchange: onFile,
    });
  const notesFields = () => [
    input("Name", "name", { placeholder: "notes.md" }),
    textarea("Notes", "notes", { rows: 10, required: true, oninput: onNotes }),
  ];
  const title = asset ? "Use a document as a source" : "Add a source";
  const editor = form(
    { title, key: dotted("add", tab, asset, path), submit: "Add the source", run },
    !asset && (tab ? notesFields() : fileFields()),
    conversations,
    lines,
    passages,
  );
  await look();
  return page(
    {
      title,
      lead: path ?? "Credentials in it are masked. Nothing goes to a model until you ask.",
      back: ["Sources", "#/sources"],
    },
    !asset && tabs("tab", { "": "A file", notes: "Notes" }),
    card(null, editor),
  );
}

function chooser({ conversations }, onchange) {
  const option = ({ number, title, messages, started_at }) => [
    number,
    dotted(title || `Conversation ${number}`, count(messages, "message"), started_at && when(started_at)),
  ];
  const options = [["", "Choose one"], ...conversations.map(option)];
  return select("Conversation", "conversation", options, "", { required: true, onchange });
}
