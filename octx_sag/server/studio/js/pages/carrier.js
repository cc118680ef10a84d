// One carrier: what a version holds, and whether each was evaluated, adopted and published.

import { download, get, getBlob, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith, href } from "../core/navigation.js";
import { capital, count, dotted, shortDigest, size, when } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { card, facts, link, linkButton, muted, notice, page, timeline, withAside } from "../parts/blocks.js";
import { mainPath, textOf } from "../parts/carrier-files.js";
import { snippet } from "../parts/code.js";
import { input, radios, reasonField } from "../parts/fields.js";
import { ask, button } from "../parts/forms.js";
import { entries, pager } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { offerPackages } from "./install.js";

export async function carrierPage({ number }, id) {
  const path = `/carriers/${id}`;
  const version = await get(path, { number });
  // Each link names the version that is shown, whatever is saved later.
  const shown = { number: version.number };
  const parts = ["/files", "/reminders", "/facts", "/releases"].map((part) => get(path + part, shown));
  const [files, reminders, known, releases] = await Promise.all(parts);
  const own = known.versions.find((each) => each.number === version.number);
  const main = files.find((file) => file.path === mainPath(version));
  const actions = [
    linkButton("New version", `#${path}/edit`),
    main && linkButton("Evaluate", href(`${path}/evaluate`, shown)),
    linkButton("Publish", href(`${path}/publish`, shown), "primary"),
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
      [
        versions(version, known.versions),
        pager(known),
        own && evaluations(own),
        main && card(main.path, snippet(textOf(main))),
      ],
      [
        releasesCard(path, version, releases),
        own && uses(version, own),
        pins && card("Knowledge", pins),
        files.length > 1 && card("Files", facts(sizes)),
      ],
    ),
  );
}

function reminderNotice(path, { reminders, edited_copies }) {
  const lines = [
    ...reminders.map((each) =>
      h("p", link(each.title, `#/knowledge/${each.knowledge_id}`), `: ${plainly(each.message)}`),
    ),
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
  const entry = ({ number, saved_at, evaluations, adoptions, published }) => {
    const [adoption, evaluation] = [adoptions.at(-1), evaluations[0]];
    return {
      title: `Version ${number}`,
      href: number !== shown.number && hereWith({ number }),
      detail: dotted(when(saved_at), evaluation && count(evaluations.length, "evaluation"), adoption?.reason),
      aside: [
        evaluation && verdictBadge(evaluation),
        adoption && badge(adoption.adopted ? "adopted" : "declined"),
        published.length > 0 && badge("ready", `Published as ${published.join(", ")}`),
        button("Adopt or decline", () => decideAdoption({ ...shown, number }), "small"),
      ],
    };
  };
  return card("Versions", entries(all.toReversed(), entry));
}

const verdictBadge = ({ result, state }) => badge(result?.verdict ?? state);

function evaluations({ number, evaluations }) {
  const list = entries(evaluations, (each) => ({
    title: `Against version ${each.plan.baseline.number}`,
    href: `#/carriers/evaluations/${each.evaluation_id}`,
    detail: dotted(each.plan.model, count(each.plan.samples.length, "sample"), when(each.created_at)),
    aside: verdictBadge(each),
  }));
  return list && card(`Evaluations of version ${number}`, list);
}

function uses({ carrier_id, number }, { uses }) {
  const run = (values) => write("/uses", { version: `${carrier_id}@${number}`, ...values });
  const record = () =>
    ask(
      { title: `Record a use of version ${number}`, submit: "Record", run },
      input("Where it was used", "where", { required: true }),
      input("Note (optional)", "note"),
    );
  const step = ({ note, where, actor, used_at }) => [dotted(where, note), dotted(actor, when(used_at))];
  return card(
    null,
    h("div.row.apart", h("h2", "Use"), button("Record a use", record, "small")),
    uses.length ? timeline(uses.toReversed().map(step)) : muted("No use of this version is on record."),
  );
}

export function decideAdoption({ carrier_id, name, number }, evaluation = null) {
  const run = ({ verdict, reason }) =>
    write("/adoptions", { version: `${carrier_id}@${number}`, adopted: verdict === "adopt", reason, evaluation });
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
    const install = async () => offerPackages([new File([await getBlob(source)], file)]);
    return {
      title: release.version,
      detail: dotted(
        `From version ${release.carrier_version}`,
        release.package_digest && shortDigest(release.package_digest),
        plainly(release.reason),
      ),
      aside:
        release.status === "ready"
          ? [button("Download", () => download(source, file), "small"), button("Install here", install, "small")]
          : badge(release.status),
    };
  });
  return card("Releases", list ?? muted("Publish a version to get a Package that others can install."));
}
