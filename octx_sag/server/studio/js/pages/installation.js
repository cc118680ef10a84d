// One Installation: its documents, its Releases and its history.

import { download, get, withQuery, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/navigation.js";
import { status } from "../core/status.js";
import { capital, commaList, dotted, number, shortDigest, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, figures, linkButton, muted, notice, page, timeline, withAside } from "../parts/blocks.js";
import { input, radios } from "../parts/fields.js";
import { action, ask, button } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { consent, indexingState, leftOutNotice, signedBy } from "../parts/installed.js";
import { progress, start } from "../parts/jobs.js";
import { entries, tabs } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { pageTree } from "../parts/page-tree.js";
import { toast } from "../parts/toast.js";

const CONFIRMED = {
  conflict: "despite a Release Conflict",
  rollback: "to a lower version",
  rebuild: "with its structure rebuilt",
  recover: "recovered from a damaged Package",
  name: "beside another of its name",
  signer: "with another signer",
};

export async function installationPage({ tab }, asset) {
  const path = `/installations/${asset}`;
  const [found, past] = await Promise.all([get(path), get(`${path}/history`)]);
  const actions = [
    !found.pinned && button("Rename or tag", () => relabel(path, found)),
    button([icon("download"), "Export"], () => exportPackage(path, found)),
    !found.pinned && button("Uninstall", () => uninstall(path, found), "danger"),
    linkButton([icon("search"), "Search"], href("/", { asset: found.asset_id }), "primary"),
  ];
  const leftOut = Object.entries(found.release.left_out).map(([path, reason]) => ({ path, reason }));
  const lead = [
    `Version ${found.version}`,
    badge(found.state),
    found.pinned && tag("Pinned by the project"),
    found.tags.map(tag),
  ];
  return page(
    { title: found.name, back: ["Installations", "#/installations"], lead, actions },
    indexNotice(path, found),
    found.available_version && !workOn(found) && updateNotice(path, found),
    leftOutNotice("It was recovered from a damaged Package, without these", leftOut),
    figures({
      Documents: number(found.documents),
      Chunks: number(found.chunks),
      "With vectors": number(found.embedded),
      Structure: capital(found.structure),
    }),
    tabs("tab", { "": "Documents", releases: `Releases (${past.releases.length})` }),
    tab === "releases"
      ? withAside(releases(path, found, past.releases), history(past.history))
      : withAside(card(null, await pageTree(found)), about(found)),
  );
}

function workOn(found) {
  if (found.is_indexing) return indexingState(found);
  return found.is_updating && { text: "Fetching and checking the update." };
}

function indexNotice(path, found) {
  if (workOn(found)) {
    return card(
      null,
      progress(workOn(found), async () => workOn(await get(path))),
    );
  }
  if (found.state === "ready") return null;
  const hasNoEmbedder =
    status.environment.OCTX_SAG_EMBED_LOCAL === "off" && found.reason?.includes("OCTX_SAG_EMBED_LOCAL");
  const run = () => start(`${path}/reindex`, {}, async () => (await get(path)).is_indexing);
  return notice(
    "warn",
    h("strong", "It can be searched, but its index is not complete"),
    found.state === "degraded" ? `${capital(plainly(found.reason))}.` : "Indexing was cut short. Reindex resumes it.",
    hasNoEmbedder && "Start the server without that setting, then reindex.",
    action("Reindex", run, "small"),
  );
}

function updateNotice(path, { available_version: version, pinned }) {
  const title = h("strong", `Version ${version} is available`);
  if (pinned) return notice("info", title, "Run `octx-sag update` in the project to take it.");
  const update = (confirm) => start(`${path}/update`, { version, confirm }, async () => (await get(path)).is_indexing);
  const run = () =>
    update([]).catch((error) => {
      if (!error.plan) throw error;
      const { confirmations } = error.plan;
      ask(
        { title: `Update to ${version}?`, submit: "Update", run: () => update(confirmations.map(({ kind }) => kind)) },
        confirmations.map(consent),
      );
    });
  return notice("info", title, action(`Update to ${version}`, run, "small"));
}

function about({ asset_id, package_digest, release, local_name, embedding_model, signer, source }) {
  return card(
    "Release",
    facts({
      "Published as": local_name && release.name,
      Created: when(release.created_at),
      Signer: signedBy(signer),
      Source: source ?? "A file",
      Rules: release.rules,
      Embedder: embedding_model,
      "Derived from": release.derived_from && dotted(release.derived_from.asset_id, release.derived_from.version),
      Asset: asset_id,
      Digest: h("code", { title: package_digest }, shortDigest(package_digest)),
    }),
  );
}

function releases(path, current, kept) {
  const list = entries(kept.toReversed(), (release) => ({
    title: `Version ${release.version}`,
    detail: dotted(`Created ${when(release.created_at)}`, shortDigest(release.package_digest)),
    aside:
      release.package_digest === current.package_digest
        ? badge("ready", "Serving")
        : [
            linkButton("Compare", href(`${path}/diff`, { old: release.package_digest }), "small"),
            !current.pinned && button("Switch to this", () => switchTo(path, current, release), "small"),
          ],
  }));
  return [
    list,
    kept.length === 1 && muted("Once you install another Release, you can compare the two and switch back."),
  ];
}

function history(switches) {
  const step = ({ action, version, at, confirmed }) => [
    `${capital(action)}${action === "installed" ? "" : " to"} ${version}`,
    dotted(when(at), ...confirmed.map((kind) => CONFIRMED[kind])),
  ];
  return card("History", timeline(switches.toReversed().map(step)));
}

function switchTo(path, current, release) {
  const run = async () => {
    const asked = { to: release.package_digest, expected_current: current.package_digest };
    await start(`${path}/rollback`, asked, async () => (await get(path)).is_indexing);
    toast(`Switched to ${release.version}.`);
  };
  ask(
    { title: `Switch to ${release.version}?`, submit: "Switch", run },
    muted(`Searches will answer from it at once. Version ${current.version} is kept.`),
  );
}

function relabel(path, found) {
  const stateOf = ({ local_name, tags }) => ({
    version: { local_name, tags },
    values: { name: local_name ?? "", tags: tags.join(", ") },
  });
  const run = ({ name, tags }, { version }) => {
    const wanted = commaList(tags);
    const remove_tags = version.tags.filter((each) => !wanted.includes(each));
    return write(path, { name, add_tags: wanted, remove_tags, expected: version }, "PATCH");
  };
  const edits = { opened: stateOf(found), latest: async () => stateOf(await get(path)) };
  ask(
    { title: "Rename or tag", submit: "Save", edits, run },
    input("Local name", "name", {
      value: found.local_name,
      placeholder: found.release.name,
      hint: "It outlives upgrades, and never leaves this home.",
    }),
    input("Tags", "tags", { value: found.tags.join(", "), hint: "Separated by commas." }),
  );
}

function exportPackage(path, { release, package_digest }) {
  const run = async ({ form }) => {
    const query = { derive: form !== "plain", documents_only: form === "documents", expected_current: package_digest };
    const headers = await download(
      withQuery(`${path}/export`, query),
      `${release.name}-${query.derive ? "derived" : release.version}.octx`,
    );
    JSON.parse(headers.get("Octx-Notes")).forEach((note) => toast(plainly(note)));
  };
  ask(
    { title: "Export", submit: "Download", run },
    radios(
      "What to export",
      "form",
      [
        ["plain", "The Package as it was installed", "The same digest, and no local data."],
        ["derived", "A Derived Asset", "A new identity, with the structure and vectors that are complete here."],
        ["documents", "A Derived Asset of the documents alone"],
      ],
      "plain",
    ),
  );
}

function uninstall(path, { name, package_digest }) {
  const run = async () => {
    const { stays } = await write(path, { expected_current: package_digest }, "DELETE");
    toast([`Uninstalled ${name}.`, ...stays.map(plainly)].join(" "));
    return "#/installations";
  };
  ask(
    { title: `Uninstall ${name}?`, submit: "Uninstall", danger: true, run },
    muted("This removes its index, its history and every kept Release. It cannot be undone."),
  );
}
