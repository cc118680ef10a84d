// One source window, and what was extracted from it.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { reload } from "../core/navigation.js";
import { status } from "../core/status.js";
import { count, dotted, spaced, when } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, fold, muted, page, row, timeline, withAside } from "../parts/blocks.js";
import { entityEntry } from "../parts/shared-entries.js";
import { action, ask } from "../parts/forms.js";
import { entries } from "../parts/lists.js";
import { handInAnswer } from "../parts/model-request.js";
import { excerpt, sourceWarning } from "../parts/passages.js";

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
    aside: badge(item.status),
  }));
  const named = entries(entities, (entry) => ({ ...entityEntry(entry), detail: null }));
  return page(
    {
      title: found.origin.name,
      back: ["Sources", "#/sources"],
      lead: dotted(count(found.excerpts.length, "excerpt"), `frozen ${when(found.created_at)}`),
    },
    sourceWarning(found.source),
    withAside(
      card(
        "Excerpts",
        found.limitations.map((each) => muted(each)),
        found.excerpts.map((each) => excerpt(each, spans)),
      ),
      [
        !found.analysis_id && !found.deleted_at && extractCard(path, found, extractions.at(-1)),
        knowledge && card("Knowledge", knowledge),
        named && card("Entities", named),
        extractions.length > 0 && card("Extractions", timeline(extractions.toReversed().map(extractionStep))),
      ],
    ),
  );
}

function extractCard(path, { excerpts }, last) {
  const isRetry = last?.state === "unknown";
  const confirm = () =>
    ask(
      {
        title: `Send to ${status.model}?`,
        submit: "Send",
        run: () => post(`${path}/extract`, { confirm: isRetry }).then(reload),
      },
      muted(
        `This is one call, with ${count(excerpts.length, "excerpt")}.`,
        isRetry && " The model may have run the last one too.",
      ),
    );
  return card(
    "Extract",
    muted(
      "A model proposes entities and statements. Only what it can quote exactly is admitted, as candidates for you to review.",
    ),
    row(
      status.model && action("Ask the model", confirm, "primary"),
      action("Use your own assistant", () => handInAnswer(path)),
    ),
  );
}

function extractionStep({ state, model, created_at, detail, rejections }) {
  const rejected = rejections.map((each) => h("p", dotted(spaced(each.reason), each.detail)));
  return [
    badge(state),
    dotted(model, when(created_at)),
    detail,
    rejected.length > 0 && fold(`${rejected.length} rejected`, rejected),
  ];
}
