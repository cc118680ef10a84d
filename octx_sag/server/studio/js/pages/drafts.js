// List the drafts, and hand in a request from a file.

import { get, post, upload } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, reload } from "../core/navigation.js";
import { capital, count, dotted, shortId, spaced } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, empty, linkButton, muted, page } from "../parts/blocks.js";
import { action, ask, input } from "../parts/forms.js";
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
      actions: action("Submit a file", submitFile),
    },
    tabs("status", { "": "Pending", all: "All" }),
    batches.length
      ? batches
      : empty("inbox", "No drafts are waiting", text, linkButton("Connect an assistant", "#/connect", "primary")),
    pager(found),
  );
}

function batchCard([batch, drafts]) {
  const pending = drafts.filter((draft) => draft.status === "pending").length;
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
      pending > 1 && action("Approve all", () => approveBatch(batch), "small"),
    ),
    list,
  );
}

function approveBatch(batch) {
  const run = async () => {
    const { approved, left } = await post(`/batches/${batch}/approve`);
    toast(`Saved ${count(approved.length, "item")}.${left.length ? ` Left for you to open: ${left.length}.` : ""}`);
    reload();
  };
  ask(
    { title: "Approve the whole batch?", submit: "Approve all", run },
    muted(
      "Each pending draft is saved as a new, retained item. Those that would change an item, or that claim a cause, are left for you to open.",
    ),
  );
}

function submitFile() {
  const run = async ({ file }) => {
    const { created, drafts } = await upload("/drafts", file);
    toast(created ? `Submitted ${count(drafts.length, "draft")}.` : "This request had been submitted before.");
    go("#/drafts");
  };
  ask(
    { title: "Submit a draft request", submit: "Submit", run },
    input("JSON file", "file", { type: "file", accept: ".json", required: true }),
  );
}
