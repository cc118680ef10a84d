// One carrier: what a version holds, and whether each was evaluated, adopted and published.

import { download, get, post, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith, href, reload } from "../core/navigation.js";
import { capital, dotted, shortDigest, size, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, link, linkButton, muted, notice, page, row, table, withAside } from "../parts/blocks.js";
import { mainPath, textOf } from "../parts/carrier-files.js";
import { snippet } from "../parts/code.js";
import { action, ask, radios, reasonField } from "../parts/forms.js";
import { entries, pager } from "../parts/lists.js";
import { offerPackage } from "./install.js";

export async function carrierPage({ number }, id) {
  const path = `/carriers/${id}`;
  const parts = ["", "/files", "/reminders", "/facts", "/releases"].map((part) => get(path + part, { number }));
  const [version, files, reminders, known, releases] = await Promise.all(parts);
  const main = files.find((file) => file.path === mainPath(version));
  const actions = [
    linkButton("New version", `#${path}/edit`),
    main && linkButton("Evaluate", href(`${path}/evaluate`, { number })),
    linkButton("Publish", href(`${path}/publish`, { number }), "primary"),
  ];
  const pins = entries(version.pins, (pin) => ({
    title: pin.title,
    href: href(`/knowledge/${pin.knowledge_id}`, { revision: pin.revision }),
    detail: `Revision ${pin.revision}`,
  }));
  const sizes = Object.fromEntries(version.files.map((file) => [file.path, size(file.size)]));
  return page(
    {
      title: version.name,
      back: ["Carriers", "#/carriers"],
      lead: [tag(capital(version.kind)), dotted(`Version ${version.number}`, version.description)],
      actions,
    },
    reminderNotice(path, reminders),
    withAside(
      [versions(version, known.versions), pager(known), main && card(main.path, snippet(textOf(main)))],
      [releasesCard(path, version, releases), card("Knowledge", pins), files.length > 1 && card("Files", facts(sizes))],
    ),
  );
}

function reminderNotice(path, { reminders, edited_copies }) {
  const lines = [
    ...reminders.map((each) => h("p", link(each.title, `#/knowledge/${each.knowledge_id}`), `: ${each.message}`)),
    ...edited_copies.map((copy) => `${copy} has edits that no version holds.`),
  ];
  return (
    lines.length > 0 &&
    notice(
      "warn",
      h("strong", "Things have moved on since this version"),
      lines,
      linkButton("Preview a new version", `#${path}/edit`, "small"),
    )
  );
}

function versions(shown, all) {
  const none = () => h("span.muted", "No");
  const cells = ({ number, saved_at, evaluations, adoptions, published }) => [
    [
      number === shown.number ? h("strong", `Version ${number}`) : link(`Version ${number}`, hereWith({ number })),
      h("br"),
      h("small", when(saved_at)),
    ],
    evaluations.length
      ? row(
          evaluations
            .slice(0, 3)
            .map((each) =>
              link(badge(each.result?.verdict ?? each.state), `#/carriers/evaluations/${each.evaluation_id}`),
            ),
        )
      : none(),
    adoptions.length
      ? h("span", { title: adoptions.at(-1).reason }, badge(adoptions.at(-1).adopted ? "adopted" : "declined"))
      : none(),
    published.join(", ") || none(),
    action("Adopt or decline", () => decideAdoption({ ...shown, number }), "small"),
  ];
  return card(
    "Versions",
    table(["Saved", "Evaluated", "Adopted", "Published", h("span.unseen", "Actions")], all.toReversed().map(cells)),
  );
}

export function decideAdoption({ carrier_id, name, number }, evaluation = null) {
  const run = ({ verdict, reason }) =>
    post("/adoptions", { version: `${carrier_id}@${number}`, adopted: verdict === "adopt", reason, evaluation }).then(
      reload,
    );
  ask(
    { title: `Decide on ${name}, version ${number}`, submit: "Record", run },
    radios(
      "Decision",
      "verdict",
      [
        ["adopt", "Adopt it"],
        ["decline", "Decline it"],
      ],
      "adopt",
    ),
    reasonField(true),
  );
}

function releasesCard(path, { name }, releases) {
  const list = entries(releases.toReversed(), (release) => {
    const [source, file] = [
      `${path}/releases/${encodeURIComponent(release.version)}/package`,
      `${name}-${release.version}.octx`,
    ];
    const install = async () => offerPackage(new File([await (await request(`/api${source}`)).blob()], file));
    return {
      title: release.version,
      detail: dotted(
        `From version ${release.carrier_version}`,
        release.package_digest && shortDigest(release.package_digest),
        release.reason,
      ),
      aside:
        release.status === "ready"
          ? [action("Download", () => download(source, file), "small"), action("Install here", install, "small")]
          : badge(release.status),
    };
  });
  return card("Releases", list ?? muted("Publish a version to get a Package that others can install."));
}
