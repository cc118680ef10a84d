// What several pages say of an installed Release.

import { h } from "../core/dom.js";
import { notice } from "./blocks.js";
import { choice } from "./fields.js";
import { plainly } from "./messages.js";

const CONSENTS = {
  conflict: "Switch despite the Release Conflict",
  rollback: "Go back to a lower version",
  rebuild: "Drop the structure, and rebuild it here",
  recover: "Recover it as a Derived Asset",
  name: "Install it beside the other Asset of this name",
  signer: "Accept it although its signer differs",
};

/** The box for one of a plan's confirmations. Its name in the form is the confirmation's kind. */
export const consent = ({ kind, reason }) =>
  notice("warn", plainly(reason), choice(h("strong", CONSENTS[kind]), kind, { required: true }));

export const signedBy = (signer) => (signer ? h("code", signer) : "No signature was checked");

/** How far the indexing of an Installation has come, for `progress`. */
export function indexingState({ chunks, embedded, extracted }) {
  if (extracted > 0)
    return { text: "It can be searched. Chunks that the model has read:", done: extracted, total: chunks };
  if (embedded < chunks)
    return { text: "It can be searched by keyword. Chunks with vectors:", done: embedded, total: chunks };
  return { text: "It can be searched. Its index is being completed." };
}

/** The files that a recovery leaves out, each as `{ path, reason }`. */
export function leftOutNotice(title, files) {
  const line = ({ path, reason }) => h("li", h("code", path), `: ${plainly(reason)}`);
  return (
    files.length > 0 && notice("warn", h("strong", title), h("ul.passage-window", { tabindex: 0 }, files.map(line)))
  );
}
