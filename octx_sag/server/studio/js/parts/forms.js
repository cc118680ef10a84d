// Fields, and the forms, dialogs and buttons that act. Each shows that it is busy, and shows its own error.

import { h, put } from "../core/dom.js";
import { failure } from "./failure.js";

let fields = 0;

function field(label, control, hint) {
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
export function select(label, name, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return field(label, h("select", { name }, options.map(option)));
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

/** A form that gives its values to `run`. `submit` labels its button, and `beside` goes next to that. */
export function form({ submit, danger, beside, run }, ...content) {
  const problem = h("div.stack");
  const button = h(danger ? "button.primary.danger" : "button.primary", submit);
  const onsubmit = (event) => {
    event.preventDefault();
    put(problem);
    const values = Object.fromEntries(new FormData(element));
    busy(button, () => run(values)).catch((error) => put(problem, failure(error)).scrollIntoView({ block: "nearest" }));
  };
  const element = h("form.stack", { onsubmit }, content, problem, h("div.row.submit", button, beside));
  return element;
}

/** A form in a modal dialog, which closes once `run` has succeeded. */
export function ask({ title, wide, run, ...options }, ...content) {
  const beside = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const body = form({ ...options, beside, run: (values) => run(values).then(() => dialog.close()) }, content);
  const dialog = modal(title, body, wide);
}

/** A button that calls `run`. `style` is such as "small.primary". */
export function action(label, run, style = "") {
  const report = (error) => {
    const close = h("button", { onclick: () => dialog.close() }, "Close");
    const dialog = modal("That did not work", h("div.stack", failure(error), h("div.row.submit", close)));
  };
  const button = h(`button.${style}`, { type: "button", onclick: () => busy(button, run).catch(report) }, label);
  return button;
}

function modal(title, content, wide) {
  const dialog = h(
    wide ? "dialog.wide" : "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    content,
  );
  document.body.appendChild(dialog).showModal();
  return dialog;
}

// The button is not disabled, since that would take the focus from it.
async function busy(button, run) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await run();
  } finally {
    button.ariaBusy = null;
  }
}
