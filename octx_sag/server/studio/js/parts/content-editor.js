// Edit an item's content in fields, which are built from the content's JSON Schema.

import { get } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { capital, spaced } from "../core/words.js";
import { fold, row } from "./blocks.js";
import { announceInput, composite, field } from "./fields.js";
import { fieldName } from "./messages.js";

// These tie the content to its source. They are carried along, and not typed.
const UNSHOWN = ["type", "statement_id", "subject", "object", "evidence_id"];
const ADVANCED = ["modality", "polarity", "scenario", "occurred", "valid", "conditions", "exceptions", "unknowns"];

let schema = null;

/** The schema of content, read once. */
export async function contentSchema() {
  schema ??= await get("/studio/content/schema");
  return schema;
}

export const kindsOf = ({ properties }) => [
  ...properties.form.oneOf.map((each) => each.properties.type.const),
  "statements",
];

export function blankContent(kind) {
  return kind === "statements" ? { statements: [newStatement()] } : { form: { type: kind } };
}

const newStatement = () => ({ statement_id: `s-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}` });

/** One field of a form, named "content". Pass its value through `finished` before sending it. */
export async function contentField(initial) {
  const { properties } = await contentSchema();
  const element = h("div.stack");
  let content;
  const set = (value) => {
    content = value;
    const { title, summary, central_question, statements } = properties;
    const shape = properties.form.oneOf.find((each) => each.properties.type.const === content.form?.type);
    put(
      element,
      members({ properties: { title, summary, central_question } }, content, ["content"]),
      shape && members(shape, content.form, ["content", "form"]),
      control(statements, content, ["content", "statements"]),
    );
  };
  set(structuredClone(initial));
  return composite(element, "content", () => content, set);
}

/** The content without its blank fields, and without the evidence of statements that were removed. */
export function finished(content) {
  const statements = (content.statements ?? []).filter(({ statement_id, ...typed }) => withoutBlanks(typed));
  const ids = statements.map((each) => each.statement_id);
  const evidence = (content.evidence ?? []).flatMap((each) => {
    const statement_ids = each.statement_ids.filter((id) => ids.includes(id));
    return each.statement_ids.length && !statement_ids.length ? [] : [{ ...each, statement_ids }];
  });
  return withoutBlanks({ ...content, statements, evidence }) ?? {};
}

function withoutBlanks(value) {
  if (value === null || value === undefined || (typeof value === "string" && !value.trim())) return undefined;
  if (typeof value !== "object") return value;
  const kept = Object.entries(value)
    .map(([key, each]) => [key, withoutBlanks(each)])
    .filter(([, each]) => each !== undefined);
  if (!kept.length) return undefined;
  return Array.isArray(value) ? kept.map(([, each]) => each) : Object.fromEntries(kept);
}

function members({ properties }, value, path) {
  const names = Object.keys(properties).filter((name) => !UNSHOWN.includes(name));
  const isStatement = "statement_id" in properties;
  const [advanced, plain] = [true, false].map((wanted) =>
    names
      .filter((name) => (isStatement && ADVANCED.includes(name)) === wanted)
      .map((name) => control(properties[name], value, [...path, name])),
  );
  return [plain, advanced.length > 0 && fold("Conditions, exceptions and time", advanced)];
}

/** The fields for the value that `holder` has under the last step of `path`. They change it in place. */
function control(shape, holder, path) {
  const key = path.at(-1);
  const label = fieldName(typeof key === "number" ? path.slice(-2) : [key]);
  if (shape.type === "array") return list(shape, holder, path, label);
  if (shape.type === "object") {
    const value = holder[key] ?? {};
    // An absent part stays absent until something is typed in it.
    const oninput = () => (holder[key] = value);
    return h("fieldset.group", { oninput }, h("legend", label), h("div.stack", members(shape, value, path)));
  }
  const element = leaf(shape, holder[key] ?? shape.default ?? "");
  element.dataset.path = path.join(".");
  element.addEventListener("input", () => {
    holder[key] = shape.type === "integer" && element.value ? Number(element.value) : element.value;
  });
  return field(label, element);
}

// None has a `maxlength`, which would cut pasted text without a word. The server says when a text is too long.
function leaf(shape, value) {
  if (shape.type === "integer") return h("input", { type: "number", value });
  if (!shape.enum) return h("textarea.grows", { rows: shape.maxLength > 500 ? 2 : 1 }, value);
  const option = (each) => h("option", { value: each, selected: each === value }, capital(spaced(each)) || "Not given");
  return h("select", [...(shape.default ? [] : [""]), ...shape.enum].map(option));
}

function list(shape, holder, path, label) {
  const key = path.at(-1);
  const entries = holder[key] ?? [];
  const body = h("div.stack.tight");
  const change = (edit, focusAt) => {
    edit();
    draw();
    announceInput(body);
    (body.children[focusAt]?.querySelector("textarea, input, select") ?? add).focus();
  };
  const small = (text, name, onclick) => h("button.small.quiet", { type: "button", "aria-label": name, onclick }, text);
  const entry = (_, at) => {
    const moveUp = () => change(() => entries.splice(at - 1, 2, entries[at], entries[at - 1]), at - 1);
    const remove = () => change(() => entries.splice(at, 1), at);
    const buttons = row(
      at > 0 && small("Move up", `Move up ${label} ${at + 1}`, moveUp),
      small("Remove", `Remove ${label} ${at + 1}`, remove),
    );
    return h("div.list-entry", control(shape.items, entries, [...path, at]), buttons);
  };
  const blank = () => {
    if (key === "statements") return newStatement();
    return shape.items.type === "object" ? {} : "";
  };
  const add = small("Add", `Add to ${label}`, () => change(() => entries.push(blank()), entries.length));
  const draw = () => put(body, entries.map(entry));
  draw();
  return h("fieldset.list", { oninput: () => (holder[key] = entries) }, h("legend", label), body, add);
}
