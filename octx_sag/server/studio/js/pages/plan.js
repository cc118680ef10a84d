// What installing an upload would do, and the confirmations for it.

import { get, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, hereWith } from "../core/navigation.js";
import { status } from "../core/status.js";
import { capital, count, shortDigest } from "../core/words.js";
import { card, facts, link, muted, notice, page, withAside } from "../parts/blocks.js";
import { action, choice, form } from "../parts/forms.js";
import { toast } from "../parts/toast.js";
import { validationReport } from "../parts/validation.js";

const CONSENTS = {
  conflict: "Switch despite the Release Conflict",
  rollback: "Go back to a lower version",
  rebuild: "Drop the structure, and rebuild it here",
  recover: "Recover it as a Derived Asset",
};
const VERBS = { installed: "Install", upgraded: "Upgrade", switched: "Switch", unchanged: "Open it" };
const fresh = new Map();

/** The upload's answer holds its plan, which spares validating a large Package again. */
export const rememberPlan = (upload, plan) => fresh.set(upload, plan);

export async function planPage({ name, rules }, upload) {
  const plan = fresh.get(upload) ?? (await get(`/uploads/${upload}/plan`, { name, rules }));
  fresh.delete(upload);
  const about = facts({
    File: name,
    Version: plan.version,
    Installed: plan.current?.version,
    Digest: plan.package_digest && h("code", { title: plan.package_digest }, shortDigest(plan.package_digest)),
    Asset: plan.asset_id,
  });
  return page(
    { title: [plan.name ?? name, plan.version].filter(Boolean).join(" "), back: ["Install", "#/install"] },
    withAside([planCard(plan, upload), validationReport(plan.validation)], card("Package", about)),
  );
}

function planCard(plan, upload) {
  const kinds = plan.confirmations.map(({ kind }) => kind);
  const working = h(
    "p.muted",
    { role: "status", hidden: true },
    "Installing and indexing, which can take minutes for a large Package. It goes on if you leave this page.",
  );
  const run = async (values) => {
    const consent = {
      confirm: kinds.filter((kind) => values[kind]),
      rules: plan.validation.rules,
      embed: !values.no_embed,
    };
    working.hidden = false;
    const result = await post(`/uploads/${upload}/install`, consent).finally(() => (working.hidden = true));
    const changes = result.knowledge_changes.length
      ? ` ${count(result.knowledge_changes.length, "item")} changed.`
      : "";
    if (result.action !== "unchanged") toast(`${capital(result.action)}: ${result.name} ${result.version}.${changes}`);
    if (working.isConnected) go(`#/installations/${result.asset_id}`);
  };
  const beside = action("Cancel", () => remove(`/uploads/${upload}`).then(() => go("#/install")));
  const otherRules =
    kinds.includes("rebuild") &&
    plan.validation.rules === "core" &&
    muted(
      "A Package that the SAG application exported may be valid under its rules: ",
      link("check it again", hereWith({ rules: "sag" })),
      ".",
    );
  return card(
    "Plan",
    form(
      { submit: VERBS[plan.action], beside, run },
      h("p", summary(plan, kinds)),
      plan.notes.map((note) => notice("info", note)),
      plan.confirmations.map(({ kind, reason }) =>
        notice(
          "warn",
          reason.replace(/sha256:\w+/g, shortDigest),
          choice(h("strong", CONSENTS[kind]), kind, { required: true }),
        ),
      ),
      otherRules,
      status.model &&
        plan.action !== "unchanged" &&
        muted(`If it brings no valid structure, its text goes to ${status.model} for extraction.`),
      plan.action !== "unchanged" &&
        choice("Skip vectors for now", "no_embed", {
          hint: "Faster for a large Package. Keyword search works at once, and Reindex adds them later.",
        }),
      working,
    ),
  );
}

function summary({ action, version, current }, kinds) {
  if (kinds.includes("recover")) return "It cannot be installed as it is. Nothing that is installed would be replaced.";
  if (action === "unchanged") return "This exact Release is installed already, so there is nothing to do.";
  if (action === "installed") return "This adds a new Installation.";
  return `Version ${version} takes the place of ${current.version} in one step. Both are kept, so you can switch back.`;
}
