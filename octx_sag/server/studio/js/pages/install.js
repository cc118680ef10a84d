// Take Packages, chosen here or dropped on any page.

import { refusal, upload, withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, here, reload } from "../core/navigation.js";
import { status } from "../core/status.js";
import { size } from "../core/words.js";
import { card, empty, linkButton, muted, notice, page } from "../parts/blocks.js";
import { entries } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { toast } from "../parts/toast.js";
import { validationReport } from "../parts/validation.js";
import { addUpload, planHref, waitingUploads } from "../parts/waiting-uploads.js";
import { rememberPlan } from "./plan.js";

// The files of the last offer: those still being checked, and those that were refused, each with its error.
const checking = new Set();
let refused = [];

/** Upload each of `files`. One alone leads to its plan. `folders` names those that are no files. */
export async function offerPackages(files, folders = []) {
  if (status.project) return go("#/install");
  const asFolder = refusal("It is a folder. Make a Package of it first, as shown below, and drop that file.");
  refused = folders.map((name) => ({ name, error: asFolder }));
  for (const file of files) checking.add(file);
  go("#/install");
  for (const file of files) {
    const taken = await check(file);
    checking.delete(file);
    if (here().path !== "/install") toast(`${file.name} was checked. The Install page has the result.`);
    else if (taken && files.length + folders.length === 1) go(planHref(taken));
    else reload();
  }
}

async function check(file) {
  try {
    // A browser reports an upload that the server cuts short as a lost connection, so say it here.
    if (file.size > status.max_upload) throw refusal(`It is over this server's limit of ${size(status.max_upload)}.`);
    const { upload_id, plan } = await upload(withQuery("/uploads", { name: file.name }), file);
    const taken = { id: upload_id, name: file.name, asset: plan.asset_id, digest: plan.package_digest };
    rememberPlan(upload_id, plan);
    addUpload(taken);
    return taken;
  } catch (error) {
    refused.push({ name: file.name, error });
    return null;
  }
}

export function acceptDrops() {
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  // A form that asks for a file takes the drop itself.
  const hasFiles = (event) =>
    event.dataTransfer.types.includes("Files") && !document.querySelector("form input[type=file]");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || dragging(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const isFolder = (item) => item.webkitGetAsEntry()?.isDirectory;
    const files = items.filter((item) => !isFolder(item)).map((item) => item.getAsFile());
    const folders = items.filter(isFolder).map((item) => item.webkitGetAsEntry().name);
    offerPackages(files, folders);
  });
}

export async function installPage() {
  if (status.project) {
    const text = `It serves the project ${status.project}. To change what that pins, run \`octx-sag add\` there.`;
    return page(
      { title: "Install a Package" },
      empty("package", "This server installs nothing", text, linkButton("See what is pinned", "#/installations")),
    );
  }
  const waiting = entries(waitingUploads(), (each) => ({ title: each.name, href: planHref(each) }));
  return page(
    { title: "Install a Package", lead: "You see its validation report and the plan before anything changes." },
    refused.map(refusalNotice),
    waiting && card("Checked, and waiting for you", waiting),
    checking.size ? [...checking].map(checkingNotice) : dropZone(),
    muted("To make a Package of a folder of Markdown, run ", h("code", "octx create --from FOLDER"), "."),
  );
}

function dropZone() {
  const onchange = () => offerPackages([...picker.files]);
  const picker = h("input", { type: "file", accept: ".octx,.zip", multiple: true, hidden: true, onchange });
  const choose = h("button.primary", { onclick: () => picker.click() }, "Choose a file");
  const text = "A new Package, or another Release of one that is installed.";
  const zone = empty("upload", "Drop a .octx file here", text, choose, picker);
  zone.classList.add("drop-zone");
  return zone;
}

function checkingNotice(file) {
  const text = `Uploading and validating ${size(file.size)}.`;
  return h("div", { role: "status" }, empty("package", `Checking ${file.name}`, text, h("span.spinner")));
}

function refusalNotice({ name, error }) {
  const isPackage = /\.(octx|zip)$/i.test(name);
  const isForeign = error.code && !isPackage;
  const shown = notice(
    "bad",
    h("strong", `${name} cannot be installed`),
    isForeign ? "It is not a Package, which is a .octx file." : plainly(error.message),
    error.code && isPackage && "Ask its publisher for a sound copy, or choose another file.",
  );
  shown.role = "alert";
  return [shown, isPackage && error.validation && validationReport(error.validation)];
}
