// List the drafts, and hand in a request from a file.

import { get, upload, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, count, dotted, shortId, spaced } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, empty, linkButton, muted, page } from "../parts/blocks.js";
import { input, reasonField } from "../parts/fields.js";
import { ask, button } from "../parts/forms.js";
import { entries, pager, tabs } from "../parts/lists.js";
import { toast } from "../parts/toast.js";

export async function draftsPage({ status, offset }) {
  const found = await get("/drafts", { status, offset });
  const batches = [...Map.groupBy(found.drafts, (draft) => draft.batch_id)].map(batchCard);
  const text = "Ask a connected assistant to save what you learned. Its drafts wait here until you approve them.";
  return page(
    {
      title: "Drafts",
      lead: "What assistants offer. Nothing becomes knowledge until you approve it.",
      actions: button("Submit a file", submitFile),
    },
    tabs("status", { "": "Pending", ignored: "Ignored", all: "All" }),
    batches.length
      ? batches
      : empty("inbox", "No drafts are waiting", text, linkButton("Connect an assistant", "#/connect", "primary")),
    pager(found),
  );
}

function batchCard([batch, drafts]) {
  const pending = drafts.filter((draft) => draft.status === "pending");
  const list = entries(drafts, (draft) => ({
    title: draft.title,
    href: `#/drafts/${draft.draft_id}`,
    detail: dotted(capital(spaced(draft.knowledge_type)), draft.topic),
    aside: [
      draft.warnings.length > 0 && badge("warning", count(draft.warnings.length, "warning")),
      badge(draft.status),
    ],
  }));
  return card(
    null,
    h(
      "div.row.apart",
      h("h2", `Batch ${shortId(batch)}`),
      pending.length > 1 && button("Approve all", () => approveBatch(batch, pending), "small"),
    ),
    list,
  );
}

function approveBatch(batch, pending) {
  // A batch can go on over the next page, and only what is listed here has been seen.
  const drafts = Object.fromEntries(pending.map((draft) => [draft.draft_id, draft.version]));
  const run = async ({ reason }) => {
    const { approved, left } = await write(`/batches/${batch}/approve`, { drafts, reason });
    toast(`Saved ${count(approved.length, "item")}.${left.length ? ` Left for you to open: ${left.length}.` : ""}`);
  };
  ask(
    { title: `Approve these ${pending.length} drafts?`, submit: "Approve all", run },
    muted(
      "Each is saved as a new, retained item. Those that would change an item, or that claim a cause, are left for you to open.",
    ),
    reasonField(),
  );
}

function submitFile() {
  const run = async ({ file }) => {
    const { created, drafts } = await upload("/drafts", file);
    toast(created ? `Submitted ${count(drafts.length, "draft")}.` : "This request had been submitted before.");
    return "#/drafts";
  };
  ask(
    { title: "Submit a draft request", submit: "Submit", run },
    input("JSON file", "file", { type: "file", accept: ".json", required: true }),
  );
}
