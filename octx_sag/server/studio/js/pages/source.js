// One source window, and what was extracted from it.

import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { status } from "../core/status.js";
import { count, dotted, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, linkButton, muted, notice, page, row, timeline, withAside } from "../parts/blocks.js";
import { choice } from "../parts/fields.js";
import { action, ask, button } from "../parts/forms.js";
import { progress, start } from "../parts/jobs.js";
import { entries } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { handInAnswer } from "../parts/model-request.js";
import { excerpt, sourceWarning } from "../parts/passages.js";
import { entityEntry, itemBadges } from "../parts/shared-entries.js";
import { toast } from "../parts/toast.js";

export async function sourcePage(_, id) {
  const path = `/sources/${id}`;
  const [found, extractions, { items: entities }] = await Promise.all([
    get(path),
    get(`${path}/extractions`),
    get("/entities", { window: id, limit: 1000 }),
  ]);
  const { items } = found.analysis_id
    ? await get("/knowledge", { analysis_id: found.analysis_id, limit: 1000 })
    : { items: [] };
  const spans = entities.flatMap(({ entity }) => entity.mentions.map((mention) => mention.span));
  const knowledge = entries(items, (item) => ({
    title: item.title,
    href: `#/knowledge/${item.knowledge_id}`,
    aside: itemBadges(item),
  }));
  const named = entries(entities, (entry) => ({ ...entityEntry(entry), detail: null }));
  const last = extractions.at(-1);
  const isAvailable = found.source.status === "available";
  return page(
    {
      title: found.source_name,
      back: ["Sources", "#/sources"],
      lead: dotted(
        count(found.excerpts.length, "excerpt"),
        `frozen ${when(found.created_at)}`,
        found.masked_credentials > 0 && `${count(found.masked_credentials, "credential")} masked`,
      ),
      actions: !found.deleted_at && button("Delete", () => confirmDeletion(path, found), "danger"),
    },
    sourceWarning(found.source, linkButton("Add it as it is now", "#/sources/new", "small")),
    !found.analysis_id && (isAvailable || last?.state === "running") && card("Extract", nextStep(path, found, last)),
    last?.rejections.length > 0 && rejections(last),
    withAside(
      [
        knowledge && card("Knowledge", knowledge),
        found.excerpts.length > 0 &&
          card(
            "Excerpts",
            found.limitations.map((each) => muted(each)),
            found.excerpts.map((each) => excerpt(each, spans)),
          ),
      ],
      [
        named && card("Entities", named),
        extractions.length > 0 && card("Extractions", timeline(extractions.toReversed().map(extractionStep))),
      ],
    ),
  );
}

function nextStep(path, window, last) {
  const step = (label, name, style) => action(label, () => write(`/extractions/${last.extraction_id}/${name}`), style);
  const lastNow = async () => (await get(`${path}/extractions`)).at(-1);
  if (last?.state === "running") {
    const waiting = { text: `${last.model} has been asked, and has not answered yet.` };
    return [
      progress(waiting, async () => (await lastNow()).state === "running" && waiting),
      row(step("Cancel the extraction", "cancel", "danger"), h("small", "Nothing of its answer is kept then.")),
    ];
  }
  if (last?.can_resume) {
    return [
      muted("The answer arrived, but the server stopped before it was read."),
      row(step("Resume", "resume", "primary")),
    ];
  }
  const isRetry = last?.state === "unknown";
  const hasBegun = async () => (await lastNow())?.extraction_id !== last?.extraction_id;
  const confirm = () =>
    ask(
      {
        title: `Send to ${status.model}?`,
        submit: "Send",
        run: () => start(`${path}/extract`, { confirm: isRetry }, hasBegun),
      },
      muted(
        `This is one call, with ${count(window.excerpts.length, "excerpt")}.`,
        isRetry && " The model may have run the last one too.",
      ),
    );
  return [
    last &&
      notice(
        last.state === "failed" ? "bad" : "warn",
        h("strong", "The last attempt kept nothing"),
        plainly(last.detail),
      ),
    muted(
      "A model proposes entities and statements. Only what it can quote exactly is admitted, as candidates for you to review.",
    ),
    row(
      status.model && button(last ? "Ask the model again" : "Ask the model", confirm, "primary"),
      button("Use your own assistant", () => handInAnswer(path)),
    ),
  ];
}

function rejections({ rejections }) {
  const line = ({ about, detail }) => h("li", h("strong", about || "A part with no name"), `: ${plainly(detail)}`);
  return notice(
    "warn",
    h("strong", `${count(rejections.length, "part")} of the answer could not be kept`),
    h("ul.passage-window", { tabindex: 0 }, rejections.map(line)),
  );
}

function extractionStep({ state, analysis_id, model, created_at, detail, rejections }) {
  return [
    state === "admitted" && !analysis_id ? badge("nothing_found") : badge(state),
    dotted(model, when(created_at), rejections.length > 0 && `${rejections.length} rejected`),
    plainly(detail),
  ];
}

function confirmDeletion(path, { source_name, analysis_id }) {
  const run = async ({ quotes }) => {
    await write(path, { confirm: true, quotes: Boolean(quotes) }, "DELETE");
    toast(`Deleted the excerpts of ${source_name}.`);
    return "#/sources";
  };
  ask(
    { title: `Delete ${source_name}?`, submit: "Delete", danger: true, run },
    muted("This erases its excerpts for good, with the archived calls that hold them. It cannot be undone."),
    analysis_id &&
      choice("Also erase the quotes", "quotes", {
        hint: "The knowledge and the entities that came from it stay. Otherwise they keep the quotes that are their evidence.",
      }),
  );
}
