// Two entities side by side: before a review, and through each state of one.

import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/navigation.js";
import { status } from "../core/status.js";
import { capital, dotted, when } from "../core/words.js";
import { badge, stateLabel, tag } from "../parts/badges.js";
import { card, facts, fold, link, linkButton, muted, notice, page, row, timeline, withAside } from "../parts/blocks.js";
import { snippet } from "../parts/code.js";
import { choice, input, reasonField } from "../parts/fields.js";
import { action, ask, button, form } from "../parts/forms.js";
import { progress, start } from "../parts/jobs.js";
import { plainly } from "../parts/messages.js";
import { asPrompt, handInAnswer } from "../parts/model-request.js";
import { excerpt } from "../parts/passages.js";

const header = ({ left, right }, lead) => ({
  title: `Are ${left.entity.label} and ${right.entity.label} the same?`,
  back: ["Links", "#/links"],
  lead,
});

export async function linkPreviewPage({ left, right }) {
  const preview = await get("/links/preview", { left, right });
  const run = async () => {
    const review = await write("/links", {
      left,
      right,
      expected_digest: preview.digest,
      confirm: Boolean(preview.retry_of),
    });
    return `#/links/${review.review_id}`;
  };
  return page(
    header(preview),
    contradictions(preview),
    sides(preview),
    card(
      "Start a review",
      form(
        { submit: "Start the review", run },
        muted(
          "This pins both sides as they are now. Next a model gives its suggestion, and then you decide. Nothing is sent yet.",
        ),
        preview.retry_of &&
          notice("warn", `An earlier review already spent a call on this pair. A new review needs a new one.`),
        fold("What the model will see", snippet(asPrompt(preview.request))),
      ),
    ),
  );
}

export async function linkPage(_, id) {
  const review = await get(`/links/${id}`);
  const isUndecided = ["prepared", "running", "awaiting_review"].includes(review.state);
  const steps = review.journal
    .toReversed()
    .map(({ state, actor, at, note }) => [stateLabel(state), dotted(actor, when(at)), plainly(note)]);
  return page(
    header(review, badge(review.unlinked ? "unlinked" : review.state)),
    isUndecided && contradictions(review),
    sides(review),
    withAside([suggestion(review), nextStep(review)], card("Journal", timeline(steps))),
  );
}

function contradictions({ contradicts }) {
  const line = ({ review_id, left, right, reason }) =>
    h("p", link(`${left} and ${right}`, `#/links/${review_id}`), reason && `: ${reason}`);
  const title = h("strong", "Linking them would join entities that you decided to keep apart");
  return contradicts.length > 0 && notice("warn", title, contradicts.map(line));
}

const sides = ({ left, right }) => h("div.halves.level", side(left), side(right));

function side({ entity, source_name, owner, excerpts, limitations }) {
  const spans = entity.mentions.map((mention) => mention.span);
  return card(
    null,
    h(
      "div.row.apart",
      h("h2", link(entity.label, `#/library/entities/${entity.entity_id}`)),
      tag(capital(entity.level)),
    ),
    facts({
      Source: source_name,
      Described: entity.description,
      Qualifiers: entity.qualifiers.join("; "),
      Uncertain: entity.uncertainties.join("; "),
      "In the library": owner && link(owner.label, `#/library/${owner.object_id}`),
    }),
    excerpts.map((each) => excerpt(each, spans)),
    limitations.map((each) => h("small", each)),
  );
}

function suggestion({ suggestion }) {
  return (
    suggestion &&
    card(null, row(h("h2", "The model suggests"), badge(suggestion.verdict)), h("p", suggestion.rationale))
  );
}

function nextStep(review) {
  const path = `/links/${review.review_id}`;
  const step = (label, name, style) => action(label, () => write(`${path}/${name}`), style);
  const hasBegun = async () => (await get(path)).state !== "prepared";
  if (review.state === "running") {
    const waiting = { text: "The model has been asked, and has not answered yet." };
    const read = async () => (await get(path)).state === "running" && waiting;
    return card("Next step", progress(waiting, read), row(step("Give up", "terminate", "danger")));
  }
  const again = linkButton(
    "Compare them again",
    href("/links/new", { left: review.left.entity.entity_id, right: review.right.entity.entity_id }),
  );
  if (review.unlinked) return card("Next step", muted("They were linked, and have been unlinked since."), row(again));
  const handIn = button("Use your own assistant", () => handInAnswer(path));
  const reject = button("Keep them apart", () => rejectLink(path));
  const [text, ...actions] = {
    prepared: [
      status.model
        ? `Get a suggestion: one call to ${status.model}, or an answer that you paste in.`
        : "Get a suggestion. No model is configured, so put the request to your own assistant.",
      status.model && action("Ask the model", () => start(`${path}/run`, {}, hasBegun), "primary"),
      handIn,
      step("Cancel the review", "cancel"),
    ],
    awaiting_review: [
      "The suggestion is advice, and stays on record whatever you decide.",
      button("Link them", () => acceptLink(path, review), "primary"),
      reject,
    ],
    execution_failed: [
      "No usable suggestion came; the journal says why. A new review makes a new call.",
      again,
      reject,
    ],
    execution_unknown: [
      "Its process ended during the call. Look for an answer that was archived, or give up.",
      step("Resume", "resume", "primary"),
      handIn,
      step("Give up", "terminate", "danger"),
    ],
    accepted_pending_application: [
      "You accepted the link, but it has not reached the library yet.",
      step("Apply it", "resume", "primary"),
    ],
    accepted_conflict: ["Something changed before the link could be applied, so the library is as it was.", again],
    applied: [
      "They are one object in the library.",
      linkButton("Open the object", `#/library/${review.object_id}`, "primary"),
      linkButton("Next pair", "#/links"),
    ],
    rejected: ["They stay apart, and this pair is not offered again.", linkButton("Next pair", "#/links")],
  }[review.state] ?? ["This review was closed with no decision.", again];
  return card("Next step", muted(text), row(actions));
}

function acceptLink(path, review) {
  const { left, right, suggestion, contradicts } = review;
  const run = ({ overrule, ...values }) =>
    write(`${path}/accept`, { ...values, confirm: true, overrule_rejections: Boolean(overrule) });
  ask(
    {
      title: "Link them as one object",
      submit: "Link",
      run,
    },
    suggestion.verdict !== "same_object" &&
      notice("warn", `This overrules the suggestion: ${stateLabel(suggestion.verdict).toLowerCase()}.`),
    contradictions(review),
    contradicts.length > 0 && choice("Overrule that decision", "overrule", { required: true }),
    reasonField(true),
    input("Name in the library", "label", { value: (left.owner ?? right.owner ?? left.entity).label, required: true }),
  );
}

function rejectLink(path) {
  ask(
    { title: "Keep them apart", submit: "Keep apart", run: (values) => write(`${path}/reject`, values) },
    muted("This exact pair will not be offered again."),
    reasonField(true),
  );
}
