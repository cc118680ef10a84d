// One upload: what installing it would do, how far the install has come, and what it did.

import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith } from "../core/navigation.js";
import { status } from "../core/status.js";
import { capital, count, shortDigest } from "../core/words.js";
import { badge } from "../parts/badges.js";
import { card, facts, link, linkButton, muted, notice, page, row, withAside } from "../parts/blocks.js";
import { choice } from "../parts/fields.js";
import { form } from "../parts/forms.js";
import { consent, indexingState, leftOutNotice, signedBy } from "../parts/installed.js";
import { progress, start } from "../parts/jobs.js";
import { entries } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { toast } from "../parts/toast.js";
import { validationReport } from "../parts/validation.js";
import { dropUpload, waitingUploads } from "../parts/waiting-uploads.js";

const VERBS = { installed: "Install", upgraded: "Upgrade", switched: "Switch" };
const BACK = ["Install", "#/install"];
const fresh = new Map();

/** The upload's answer holds its plan, which spares validating a large Package again. */
export const rememberPlan = (upload, plan) => fresh.set(upload, plan);

export async function planPage(query, upload) {
  const path = `/uploads/${upload}`;
  const install = await get(path).catch((error) => {
    if (error.status === 404) dropUpload(upload);
    throw error;
  });
  if (install.state === "installing") return installingPage(path, query);
  if (install.state === "installed") return installedPage(upload, install.result);
  const { name, rules } = query;
  const plan = fresh.get(upload) ?? (await get(`${path}/plan`, { name, rules }));
  fresh.delete(upload);
  const about = facts({
    File: name,
    Version: plan.version,
    Installed: plan.current?.version,
    Signer: signedBy(plan.signer),
    Digest: plan.package_digest && h("code", { title: plan.package_digest }, shortDigest(plan.package_digest)),
    Asset: plan.asset_id,
  });
  return page(
    { title: [plan.name ?? name, plan.version].filter(Boolean).join(" "), back: BACK },
    install.error && notice("bad", h("strong", "The last attempt changed nothing"), plainly(install.error.message)),
    withAside([card("Plan", planForm(plan, upload)), validationReport(plan.validation)], card("Package", about)),
  );
}

function planForm(plan, upload) {
  const path = `/uploads/${upload}`;
  const cancel = async () => {
    await write(path, {}, "DELETE");
    dropUpload(upload);
    return "#/install";
  };
  if (plan.action === "unchanged") {
    const open = async () => {
      await cancel();
      return `#/installations/${plan.asset_id}`;
    };
    const text = h("p", "This exact Release is installed already, so there is nothing to do.");
    return form({ submit: "Open it", others: [["Cancel", cancel]], run: open }, text);
  }
  const kinds = plan.confirmations.map(({ kind }) => kind);
  const run = (values) => {
    const agreed = {
      confirm: kinds.filter((kind) => values[kind]),
      rules: plan.validation.rules,
      embed: !values.no_embed,
      expected_current: kinds.includes("recover") ? null : (plan.current?.package_digest ?? ""),
    };
    return start(`${path}/install`, agreed, async () => (await get(path)).state === "installing");
  };
  const otherRules =
    kinds.includes("rebuild") &&
    plan.validation.rules === "core" &&
    muted(
      "A Package that the SAG application exported may be valid under its rules: ",
      link("check it again", hereWith({ rules: "sag" })),
      ".",
    );
  return form(
    { submit: VERBS[plan.action], others: [["Cancel", cancel]], run },
    h("p", summary(plan, kinds)),
    plan.notes.map((note) => notice("info", plainly(note))),
    leftOutNotice("These would be left out", plan.left_out),
    plan.confirmations.map(consent),
    otherRules,
    status.model && muted(`If it brings no valid structure, its text goes to ${status.model} for extraction.`),
    choice("Skip vectors for now", "no_embed", {
      hint: "Faster for a large Package. Keyword search works at once, and Reindex adds them later.",
    }),
  );
}

function summary({ action, version, current }, kinds) {
  if (kinds.includes("recover")) return "It cannot be installed as it is. Nothing that is installed would be replaced.";
  if (action === "installed") return "This adds a new Installation.";
  return `Version ${version} takes the place of ${current.version} in one step. Both are kept, so you can switch back.`;
}

async function installingPage(path, { name, asset, digest }) {
  const stateNow = async () => {
    const { installations } = await get("/installations");
    const isServing = installations.some((each) => each.asset_id === asset && each.package_digest === digest);
    return isServing
      ? indexingState(await get(`/installations/${asset}`))
      : { text: "Validating and reading its pages." };
  };
  const read = async () => (await get(path)).state === "installing" && stateNow();
  return page(
    { title: `Installing ${name ?? "a Package"}`, back: BACK },
    card(
      null,
      progress(await stateNow(), read),
      h("small", "It cannot be stopped. Afterwards you can switch back, or uninstall it."),
    ),
  );
}

function installedPage(upload, result) {
  dropUpload(upload);
  const address = `#/installations/${result.asset_id}`;
  const title = `${capital(result.action)}: ${result.name} ${result.version}`;
  const changes = entries(result.knowledge_changes, ({ title, change }) => ({ title, aside: badge(change) }));
  const more = waitingUploads().length;
  // The Installation's own page says what a recovery left out.
  if (!changes && !more && (!result.notes.length || result.left_out.length)) {
    toast(`${title}.`);
    location.replace(address);
  }
  return page(
    { title, back: BACK },
    result.notes.map((note) => notice("info", plainly(note))),
    leftOutNotice("These were left out", result.left_out),
    changes && card("Knowledge that changed", changes),
    row(
      linkButton("Open it", address, "primary"),
      more > 0 && linkButton(`${count(more, "Package")} waiting`, "#/install"),
    ),
  );
}
