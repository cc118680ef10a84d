// Fields, and reading and setting all those of a form.

import { h } from "../core/dom.js";

let fields = 0;

export function field(label, control, hint) {
  const id = (control.id = `field-${++fields}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h("div.field", h("label", { for: id }, label), control, hint && h("small", { id: `${id}-hint` }, hint));
}

export const input = (label, name, { hint, ...attributes } = {}) =>
  field(label, h("input", { name, autocomplete: "off", ...attributes }), hint);

export function textarea(label, name, { hint, value, code, rows = 3, ...attributes } = {}) {
  const spellcheck = code && "false";
  return field(label, h(code ? "textarea.code" : "textarea", { name, rows, spellcheck, ...attributes }, value), hint);
}

/** `options` lists `[value, label]`. */
export function select(label, name, options, chosen, { hint, ...attributes } = {}) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return field(label, h("select", { name, ...attributes }, options.map(option)), hint);
}

/** A checkbox, or a radio button if the attributes say so. */
export const choice = (label, name, { hint, ...attributes } = {}) =>
  h("label.choice", h("input", { type: "checkbox", name, ...attributes }), h("span", label, hint && h("small", hint)));

/** `options` lists `[value, label, hint]`. One must be chosen. */
export function radios(legend, name, options, chosen) {
  const radio = ([value, label, hint]) =>
    choice(label, name, { type: "radio", required: true, value, hint, checked: value === chosen });
  return h("fieldset", h("legend", legend), h("div.stack.tight", options.map(radio)));
}

export const reasonField = (required = false) =>
  input(required ? "Reason" : "Reason (optional)", "reason", { required });

/** Make `element` one field of its form, whose value is any JSON data. It fires "input" when that changes. */
export function composite(element, name, get, set) {
  element.dataset.field = name;
  return Object.defineProperty(element, "value", { get, set });
}

export const announceInput = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

export function valuesOf(form) {
  const values = Object.fromEntries(new FormData(form));
  for (const each of form.querySelectorAll("[data-field]")) values[each.dataset.field] = structuredClone(each.value);
  return values;
}

/** Set the fields that `values` names. A checkbox whose value is null is cleared. */
export function setValues(form, values) {
  for (const control of form.querySelectorAll("[name], [data-field]")) {
    const name = control.dataset.field ?? control.name;
    if (!(name in values)) continue;
    if (control.matches("[type=checkbox], [type=radio]")) control.checked = control.value === values[name];
    else control.value = structuredClone(values[name] ?? "");
  }
}
