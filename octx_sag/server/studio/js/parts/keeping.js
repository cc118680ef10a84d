// Keep what is typed in a form until it is saved, and carry it onto what someone else saved meanwhile.

import { post } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { here, reload } from "../core/navigation.js";
import { drop, forget, keep, recall } from "../core/typed.js";
import { when } from "../core/words.js";
import { notice } from "./blocks.js";
import { diff } from "./code.js";
import { failure } from "./failure.js";
import { setValues, valuesOf } from "./fields.js";
import { fieldName } from "./messages.js";

const TYPED_IN = "textarea, [data-field], input:not([type]), input[type=number]";

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * The unsaved text of one form, which `key` tells from the others on its page.
 *
 * A form that edits a stored record has `edits`: `{ opened, latest }`. `opened` is the record's state as the page read
 * it, and `latest()` reads it again. A state is `{ version, values, context }`: what a write quotes, what the fields
 * hold, and whatever else is worth showing if it changes. `base` is the state that the text was typed on.
 */
export class Keeping {
  /** Says that text was restored. */
  note = h("div.stack");
  /** Says what someone else changed. */
  conflict = h("div.stack");

  constructor(key, title, edits) {
    Object.assign(this, { title, edits, base: edits?.opened, key: `${here().path} ${key}`, address: location.hash });
  }

  /** Put back into `form` what was typed before, and follow it from now on. */
  attach(form) {
    this.form = form;
    this.untouched = valuesOf(form);
    const record = recall(this.key);
    if (record) this.restore(record);
    form.addEventListener("input", () => this.store());
  }

  restore(record) {
    const isBehind = record.base && !isSame(record.base.values, this.base?.values);
    if (isBehind) {
      this.base = record.base;
      this.untouched = { ...this.untouched, ...record.base.values };
    }
    setValues(this.form, { ...(isBehind && record.base.values), ...record.changed });
    if (!this.store(record.at)) return;
    for (const name of Object.keys(record.changed)) this.control(name)?.closest("details")?.setAttribute("open", "");
    const dropIt = h("button.small", { type: "button", onclick: () => this.discard() }, "Drop what I typed");
    put(this.note, notice("info", `This holds what you typed on ${when(record.at)}. It is not saved yet.`, dropIt));
    if (isBehind) this.showConflict();
  }

  /** Returns whether there is typed text. */
  store(at = Date.now()) {
    const values = valuesOf(this.form);
    const names = Object.keys({ ...this.untouched, ...values }).filter((name) => {
      const control = this.control(name);
      return control && !control.matches("[type=password], [type=file]") && !isSame(values[name], this.untouched[name]);
    });
    if (!names.some((name) => this.control(name).matches(TYPED_IN))) {
      forget(this.key);
      return false;
    }
    const changed = Object.fromEntries(names.map((name) => [name, values[name] ?? null]));
    if (!keep(this.key, { title: this.title, address: this.address, at, changed, base: this.base })) {
      put(this.note, notice("warn", "This text is too long for the browser to keep. Save it before you leave."));
    }
    return true;
  }

  control(name) {
    return this.form.querySelector(`[name="${name}"], [data-field="${name}"]`);
  }

  saved() {
    forget(this.key);
  }

  discard() {
    drop(this.key);
    this.form.closest("dialog")?.close();
    reload();
  }

  /** Show what was changed since `base`, and offer to carry the typed text onto it. If nothing was, show `refusal`. */
  async showConflict(refusal) {
    try {
      const theirs = await this.edits.latest();
      const { changes } = await this.merge(theirs);
      if (refusal && !changes.length && isSame(theirs.version, this.base.version)) throw refusal;
      const carry = () => this.carry(theirs).catch((error) => put(this.conflict, failure(error)));
      put(this.conflict, conflictNotice(changes, carry)).scrollIntoView({ block: "nearest" });
    } catch (error) {
      put(this.conflict, failure(error));
    }
  }

  merge(theirs) {
    const base = { ...(this.base.context ?? theirs.context), ...this.base.values };
    const mine = { ...base, ...pick(valuesOf(this.form), Object.keys(this.base.values)) };
    return post("/studio/merge", { base, mine, theirs: { ...theirs.context, ...theirs.values } });
  }

  async carry(theirs) {
    // Merged again, since the person may have typed on after the conflict was shown.
    const { merged } = await this.merge(theirs);
    this.base = theirs;
    this.untouched = { ...this.untouched, ...theirs.values };
    setValues(this.form, pick(merged, Object.keys(theirs.values)));
    this.store();
    put(this.conflict, notice("good", "Your text now rests on the latest version. Check it, then save."));
    this.form.querySelector(".submit button").focus();
    // The page shows more of the record than its form does.
    reload();
  }
}

const pick = (values, names) => Object.fromEntries(names.map((name) => [name, values[name] ?? null]));

function conflictNotice(changes, carry) {
  const change = ({ path, diff: text, clashes }) => [
    h("h3", fieldName(path)),
    diff(text),
    clashes && h("p", "You changed the same place. Your text will stand there instead."),
  ];
  const shown = notice(
    "warn",
    h("strong", "This was changed elsewhere after you opened it"),
    changes.length
      ? "Nothing of yours is saved yet, and nothing is lost. What changed:"
      : "Nothing that you see differs.",
    changes.flatMap(change),
    h("button.small", { type: "button", onclick: carry }, "Carry my text onto it"),
  );
  shown.role = "alert";
  return shown;
}
