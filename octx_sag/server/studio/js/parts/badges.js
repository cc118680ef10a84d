// States, in the words and colours that the Studio gives them.

import { h } from "../core/dom.js";
import { capital, spaced } from "../core/words.js";

const TONES = {
  good: "ready retained saved merged updated applied admitted available valid added improved adopted win passed same_object",
  info: "pending candidate installed indexing running prepared previewed awaiting_review accepted_pending_application edited moved revised replaced relabelled changed",
  warn: "degraded warning stale corrected unresolved unknown execution_unknown accepted_conflict version_mismatch incomplete interrupted insufficient_evidence merged_away",
  bad: "invalid error failed execution_failed missing invalid_source unreadable removed regressed loss different_objects",
};
const LABELS = {
  awaiting_review: "Awaits your decision",
  accepted_pending_application: "Accepted, not yet applied",
  accepted_conflict: "Accepted, but out of date",
  applied: "Linked",
  cancelled_before_start: "Cancelled",
  execution_failed: "No suggestion",
  execution_unknown: "Outcome unknown",
  execution_terminated: "Terminated",
  version_mismatch: "Source changed",
  missing: "Source missing",
};

export const stateLabel = (state) => LABELS[state] ?? capital(spaced(state));

export function badge(state, label = stateLabel(state)) {
  const tone = Object.keys(TONES).find((each) => TONES[each].split(" ").includes(state));
  return h(`span.badge.${tone ?? ""}`, label);
}

export const tag = (name) => h("span.badge.tag", name);
