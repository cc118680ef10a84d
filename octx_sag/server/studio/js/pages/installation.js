// One Installation: its documents, its Releases and its history.

import { download, get, patch, post, remove, withQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { documentHref, go, href, reload } from "../core/navigation.js";
import { capital, commaList, dotted, number, shortDigest, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, figures, linkButton, muted, notice, page, timeline, withAside } from "../parts/blocks.js";
import { action, ask, input, radios } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { PAGE, entries, pager, tabs } from "../parts/lists.js";
import { toast } from "../parts/toast.js";

export async function installationPage({ tab, offset = 0 }, asset) {
  const path = `/installations/${asset}`;
  const [found, past] = await Promise.all([get(path), get(`${path}/history`)]);
  const actions = [
    action("Rename or tag", () => relabel(path, found)),
    action([icon("download"), "Export"], () => exportPackage(path, found)),
    action("Uninstall", () => uninstall(path, found), "danger"),
    linkButton([icon("search"), "Search"], href("/", { asset: found.asset_id }), "primary"),
  ];
  const lead = [`Version ${found.version}`, badge(found.state), found.tags.map(tag)];
  return page(
    { title: found.name, back: ["Installations", "#/installations"], lead, actions },
    indexNotice(path, found),
    figures({
      Documents: number(found.documents),
      Chunks: number(found.chunks),
      "With vectors": number(found.embedded),
      Structure: capital(found.structure),
    }),
    tabs("tab", { "": "Documents", releases: `Releases (${past.releases.length})` }),
    tab === "releases"
      ? withAside(releases(path, found, past.releases), history(past.history))
      : withAside(await documents(found, Number(offset)), about(found)),
  );
}

function indexNotice(path, { state, reason }) {
  if (state === "ready") return null;
  const reindex = action("Reindex", () => post(`${path}/reindex`).then(reload), "small");
  return state === "degraded"
    ? notice("warn", h("strong", "It can be searched, but its index is not complete"), capital(reason), reindex)
    : notice(
        "info",
        "It can be searched by keyword while it is indexed. If that was cut short, Reindex resumes it.",
        reindex,
      );
}

async function documents({ asset_id }, offset) {
  const { documents, total } = await get(`/installations/${asset_id}/documents`, { offset, limit: PAGE });
  const list = entries(documents, ({ title, path }) => ({ title, href: documentHref(asset_id, path), detail: path }));
  return [list, pager({ next_offset: offset + PAGE < total ? offset + PAGE : null })];
}

function about({ asset_id, package_digest, release, local_name, embedding_model }) {
  return card(
    "Release",
    facts({
      "Published as": local_name && release.name,
      Created: when(release.created_at),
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
            action("Switch to this", () => switchTo(path, current, release), "small"),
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
    dotted(when(at), confirmed.length > 0 && `confirmed ${confirmed.join(", ")}`),
  ];
  return card("History", timeline(switches.toReversed().map(step)));
}

function switchTo(path, current, release) {
  const run = async () => {
    await post(`${path}/rollback`, { to: release.package_digest });
    toast(`Switched to ${release.version}.`);
    reload();
  };
  ask(
    { title: `Switch to ${release.version}?`, submit: "Switch", run },
    muted(`Searches will answer from it at once. Version ${current.version} is kept.`),
  );
}

function relabel(path, found) {
  const run = ({ name, tags }) => {
    const wanted = commaList(tags);
    return patch(path, {
      name,
      add_tags: wanted,
      remove_tags: found.tags.filter((each) => !wanted.includes(each)),
    }).then(reload);
  };
  ask(
    { title: "Rename or tag", submit: "Save", run },
    input("Local name", "name", {
      value: found.local_name,
      placeholder: found.release.name,
      hint: "It outlives upgrades, and never leaves this home.",
    }),
    input("Tags", "tags", { value: found.tags.join(", "), hint: "Separated by commas." }),
  );
}

function exportPackage(path, { release }) {
  const run = async ({ form }) => {
    const query = { derive: form !== "plain", documents_only: form === "documents" };
    const headers = await download(
      withQuery(`${path}/export`, query),
      `${release.name}-${query.derive ? "derived" : release.version}.octx`,
    );
    JSON.parse(headers.get("Octx-Notes")).forEach(toast);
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

function uninstall(path, { name }) {
  const run = async () => {
    await remove(path);
    toast(`Uninstalled ${name}.`);
    go("#/installations");
  };
  ask(
    { title: `Uninstall ${name}?`, submit: "Uninstall", danger: true, run },
    muted("This removes its index, its history and every kept Release. It cannot be undone."),
  );
}
