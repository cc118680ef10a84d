// The server writes for terminals and programs too. This puts what it says in the page's words.

import { capital, spaced } from "../core/words.js";

// Steps that only wrap the fields which a page shows.
const WRAPPERS = ["content", "structured_content", "form", "change"];
const FIELD_NAMES = {
  label: "Name",
  own_text: "Own text",
  items: "Knowledge",
  resolution_proposal: "The assistant's proposal",
  expected_target_version: "Version",
};
const RULES = [
  [/^(Field required|String should have at least 1 character)$/, "Fill this in."],
  [/^String should have at most (\d+) characters$/, "This holds at most $1 characters."],
  [/^List should have at most (\d+) items.*/, "This holds at most $1 entries."],
  [/^String should match pattern.*/, "Use only letters, digits and . _ : -"],
  [/^Extra inputs are not permitted$/, "There is no such field."],
  [/^Content needs a form, statements or both$/, "Write at least one statement."],
  [/^Input should/, "It should"],
];

/** `["content", "form", "steps", 0, "title"]` is "Steps 1 › Title". */
export function fieldName(steps) {
  const named = steps
    .filter((step) => !WRAPPERS.includes(step))
    .map((step) => (typeof step === "number" ? ` ${step + 1}` : ` › ${FIELD_NAMES[step] ?? capital(spaced(step))}`));
  return named.join("").replace(/^ (› )?/, "");
}

/** The keys and indexes in a JSON path such as `$.steps[0].title`. */
export const stepsOf = (path) => [...path.matchAll(/\.(\w+)|\[(\d+)\]/g)].map(([, key, index]) => key ?? Number(index));

/** One of an error's `problems`, as "Steps 1 › Title: Fill this in." */
export function problemText({ path, message }) {
  const [pattern, words] = RULES.find(([each]) => each.test(message)) ?? ["", ""];
  return [fieldName(stepsOf(path)), message.replace(pattern, words)].filter(Boolean).join(": ");
}

const isForTerminal = (clause) => /(^|[\s`])--[a-z]|`octx(-sag)? /.test(clause);

/** `message` without its advice for the command line, and with field names for its JSON paths. */
export function plainly(message) {
  const text = (message ?? "")
    .replace(/ \((--[\w-]+|version_mismatch|invalid_source)\)/g, "")
    .replace(/`--rules (\w+)`/g, "the $1 rule set")
    .replace(/\$((\.\w+|\[\d+\])+|(?=:))/g, (path) => fieldName(stepsOf(path)) || "As a whole")
    .replace(/\btopic_id names\b/, "Its ID names")
    .replace(/sha256:([0-9a-f]{12})[0-9a-f]{52}/g, "$1");
  // The first clause says what happened, and those after it what to do.
  const [first, ...rest] = text.split(/(?<=[.!?;])(?=\s)/);
  return [first, ...rest.filter((clause) => !isForTerminal(clause))].join("").replace(/;$/, ".");
}
