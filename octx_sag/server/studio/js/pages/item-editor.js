// Write a knowledge item, revise one, or change its topic and tags.

import { get, refusal, write } from "../core/api.js";
import { capital, commaList, spaced } from "../core/words.js";
import { card, linkButton, page } from "../parts/blocks.js";
import { blankContent, contentField, contentSchema, finished, kindsOf } from "../parts/content-editor.js";
import { choice, input, reasonField } from "../parts/fields.js";
import { ask, form } from "../parts/forms.js";
import { toast } from "../parts/toast.js";

export async function newItemPage({ kind = "concept" }) {
  if (!kindsOf(await contentSchema()).includes(kind)) throw refusal("There is no such kind of item.", 404);
  const title = `New item: ${spaced(kind)}`;
  const run = async ({ content, topic, tags, retain }) => {
    const body = { content: finished(content), topic: topic || null, tags: commaList(tags), retain: Boolean(retain) };
    return `#/knowledge/${(await write("/knowledge", body)).knowledge_id}`;
  };
  const editor = form(
    { title, submit: "Save", beside: linkButton("Cancel", "#/knowledge"), run },
    await contentField(blankContent(kind)),
    input("Topic (optional)", "topic"),
    input("Tags (optional)", "tags", { hint: "Separated by commas." }),
    choice("Retain it", "retain", { checked: true }),
  );
  const lead = "It needs a title and a summary. Whatever you leave blank is left out.";
  return page({ title, lead, back: ["Knowledge", "#/knowledge"] }, card(null, editor));
}

/** `from` is the number of another revision than the item's own to start from. */
export async function editItemPage({ from }, id) {
  const path = `/knowledge/${id}`;
  const item = await get(path);
  const { content } = (from && (await get(`${path}/history`)).revisions[from - 1]) || item.head;
  const title = from ? `Edit “${item.title}” from revision ${from}` : `Edit “${item.title}”`;
  const stateOf = ({ version, head, topic, tags, status }) => ({
    version,
    values: { content: head.content },
    context: { topic, tags, decision: capital(status) },
  });
  const run = async (values, { version }) => {
    const saved = await write(`${path}/revisions`, {
      content: finished(values.content),
      expected_version: version,
      reason: values.reason,
      retain: Boolean(values.retain),
    });
    toast(saved.revision === item.revision ? "The content is the same." : `Saved revision ${saved.revision}.`);
    return `#${path}`;
  };
  const edits = { opened: stateOf(item), latest: async () => stateOf(await get(path)) };
  const editor = form(
    {
      title,
      key: `edit ${from}`,
      submit: "Save as a new revision",
      beside: linkButton("Cancel", `#${path}`),
      edits,
      run,
    },
    await contentField(content),
    reasonField(),
    choice("Retain the new revision", "retain", {
      hint: "Otherwise it is a candidate: a revision inherits no decision.",
    }),
  );
  return page({ title, back: [item.title, `#${path}`] }, card(null, editor));
}

export function relabel(item) {
  const path = `/knowledge/${item.knowledge_id}`;
  const stateOf = ({ version, topic, tags, revision, status }) => ({
    version,
    values: { topic: topic ?? "", tags: tags.join(", ") },
    context: { revision, decision: capital(status) },
    tags,
  });
  const run = ({ topic, tags }, base) => {
    // A tag may hold a comma itself, so a list that was not touched is not split.
    const change = tags === base.values.tags ? {} : { add: commaList(tags), remove: base.tags };
    return write(`${path}/labels`, { expected_version: base.version, topic, ...change });
  };
  const edits = { opened: stateOf(item), latest: async () => stateOf(await get(path)) };
  ask(
    { title: "Topic and tags", submit: "Save", edits, run },
    input("Topic", "topic", { value: edits.opened.values.topic }),
    input("Tags", "tags", { value: edits.opened.values.tags, hint: "Separated by commas. A slash nests them." }),
  );
}
