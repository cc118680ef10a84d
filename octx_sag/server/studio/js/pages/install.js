// Take a Package, chosen here or dropped on any page.

import { ApiError, upload, withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, here, href } from "../core/navigation.js";
import { status } from "../core/status.js";
import { size } from "../core/words.js";
import { empty, muted, notice, page } from "../parts/blocks.js";
import { validationReport } from "../parts/validation.js";
import { rememberPlan } from "./plan.js";

let offered = null;

/** Upload `file`, and show its plan. */
export function offerPackage(file) {
  offered = file;
  go("#/install");
}

export function acceptDrops() {
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  // A dialog that asks for a file takes the drop itself.
  const hasFiles = (event) =>
    event.dataTransfer.types.includes("Files") && !document.querySelector("dialog input[type=file]");
  addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), dragging(true)));
  addEventListener("dragleave", (event) => event.relatedTarget || dragging(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(false);
    offerPackage(event.dataTransfer.files[0]);
  });
}

export async function installPage() {
  const file = offered;
  offered = null;
  const zone = file ? checking(file) : dropZone();
  const hint = muted("To make a Package of a folder of Markdown, run ", h("code", "octx create --from FOLDER"), ".");
  return page(
    { title: "Install a Package", lead: "You see its validation report and the plan before anything changes." },
    zone,
    hint,
  );
}

function dropZone() {
  const picker = h("input", {
    type: "file",
    accept: ".octx,.zip",
    hidden: true,
    onchange: () => offerPackage(picker.files[0]),
  });
  const choose = h("button.primary", { onclick: () => picker.click() }, "Choose a file");
  const zone = empty(
    "upload",
    "Drop a .octx file here",
    "A new Package, or another Release of one that is installed.",
    choose,
    picker,
  );
  zone.classList.add("drop-zone");
  return zone;
}

function checking(file) {
  const zone = empty(
    "package",
    `Checking ${file.name}`,
    `Uploading and validating ${size(file.size)}.`,
    h("span.spinner"),
  );
  zone.role = "status";
  send(file).then(
    ({ upload_id, plan }) => {
      rememberPlan(upload_id, plan);
      if (here().path === "/install") go(href(`/install/${upload_id}`, { name: file.name }));
    },
    (error) => {
      const refusal = notice(
        "bad",
        h("strong", `${file.name} cannot be installed`),
        error.message,
        "Ask its publisher for a sound copy, or choose another file.",
      );
      refusal.role = "alert";
      zone.replaceWith(h("div.stack", refusal, error.validation && validationReport(error.validation), dropZone()));
    },
  );
  return zone;
}

async function send(file) {
  // A browser reports an upload that the server cuts short as a lost connection, so say it here.
  if (file.size > status.max_upload) {
    const message = `It is over the limit of ${size(status.max_upload)}. Use octx-sag install, or serve --max-upload.`;
    throw new ApiError(413, { error: { message } });
  }
  return upload(withQuery("/uploads", { name: file.name }), file);
}
