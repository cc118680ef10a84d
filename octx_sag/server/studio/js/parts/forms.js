// The forms, dialogs and buttons that act. Each shows that it is busy, and shows its own error.
//
// A `run` makes the change. It returns the address to show next, or anything else to show the same page afresh.

import { h, put } from "../core/dom.js";
import { failure } from "./failure.js";
import { valuesOf } from "./fields.js";
import { Keeping } from "./keeping.js";
import { plainly, stepsOf } from "./messages.js";
import { press, whileBusy } from "./pressing.js";
import { toast } from "./toast.js";

/**
 * A form that calls `run(values, base)`. What is typed in it is kept as `title`, under `key` if the title can change.
 * See `Keeping` for `edits` and `base`. `submit` labels its button. `others` lists `[label, run]` for more buttons, and `beside` goes next to them.
 */
export function form({ title, key = title, submit, danger, others = [], beside, edits, run }, ...content) {
  const keeping = new Keeping(key, title, edits);
  const problem = h("div.stack");

  const act = async (button, change) => {
    const save = async () => {
      put(problem);
      markInvalid(element, []);
      const next = await change(valuesOf(element), keeping.base);
      keeping.saved();
      element.closest("dialog")?.close();
      return next;
    };
    try {
      await press(button, save);
    } catch (error) {
      if (!element.isConnected) return reportLater(error);
      if (edits && error.isConflict) return keeping.showConflict(error);
      markInvalid(element, error.problems ?? []);
      put(problem, failure(error)).scrollIntoView({ block: "nearest" });
    }
  };

  const first = h(danger ? "button.primary.danger" : "button.primary", { "data-acts": true }, submit);
  const other = ([label, change]) =>
    h("button", { type: "button", "data-acts": true, onclick: (event) => act(event.currentTarget, change) }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    act(first, run);
  };
  // Enter in a field would choose one of several decisions, or save a page of fields that is half filled in.
  const onkeydown = (event) => {
    const needsButton = others.length > 0 || element.querySelector("[data-field]");
    if (needsButton && event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
  };
  const buttons = h("div.row.submit", first, others.map(other), beside);
  const element = h("form.stack", { onsubmit, onkeydown }, keeping.note, content, keeping.conflict, problem, buttons);
  keeping.attach(element);
  return element;
}

function markInvalid(element, problems) {
  const paths = problems.map((problem) => stepsOf(problem.path).join("."));
  for (const control of element.querySelectorAll("[data-path]")) {
    const isInvalid = paths.includes(control.dataset.path);
    control.ariaInvalid = isInvalid ? "true" : null;
    if (isInvalid) control.closest("details")?.setAttribute("open", "");
  }
}

/** A form in a modal dialog, which closes once `run` has succeeded. Closing it earlier keeps what was typed. */
export function ask({ wide, ...options }, ...content) {
  // A change that is on its way cannot be called back, so the dialog does not pretend to.
  const isBusy = () => body.querySelector("[aria-busy]");
  const cancel = h("button.cancel", { type: "button", onclick: () => isBusy() || dialog.close() }, "Cancel");
  const body = form({ ...options, beside: cancel }, content);
  const dialog = modal(options.title, body, wide);
  dialog.addEventListener("cancel", (event) => isBusy() && event.preventDefault());
  // Not the button that drops restored text, which comes first.
  body.querySelector("input, textarea, select")?.focus();
}

/** A button that makes a change. `style` is such as "small.primary". */
export function action(label, run, style = "") {
  const onclick = () => press(element, run).catch((error) => report(element, error));
  const element = h(`button.${style}`, { type: "button", "data-acts": true, onclick }, label);
  return element;
}

/** A button that changes nothing itself: it opens a dialog, or downloads a file. */
export function button(label, open, style = "") {
  const onclick = () => element.ariaBusy || whileBusy(element, open).catch((error) => report(element, error));
  const element = h(`button.${style}`, { type: "button", onclick }, label);
  return element;
}

function report(pressed, error) {
  if (!pressed.isConnected) return reportLater(error);
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const dialog = modal("That did not work", h("div.stack", failure(error), h("div.row.submit", close)));
}

// The person has gone on to something else, which a dialog would interrupt.
const reportLater = (error) => error.status !== 401 && toast(`That did not work. ${plainly(error.message)}`);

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
