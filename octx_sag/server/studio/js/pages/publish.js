// See every file that would leave, then publish.

import { get, post, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { href } from "../core/navigation.js";
import { capital, size, spaced } from "../core/words.js";
import { card, facts, fold, lazyFold, linkButton, muted, notice, page, row, withAside } from "../parts/blocks.js";
import { snippet } from "../parts/code.js";
import { failure } from "../parts/failure.js";
import { form } from "../parts/forms.js";
import { filterSelect, filters } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { toast } from "../parts/toast.js";

const BUMPS = [
  ["minor", "Minor: new or changed knowledge"],
  ["patch", "Patch: small corrections"],
  ["major", "Major: it breaks with the past"],
];
// For a saved version that is older than the one that was published last.
const BUMPS_BACK = ["minor", "patch", "major"].map((bump) => [bump, `${capital(bump)}: back to older content`]);
const RULES = [
  ["", "The server's default rules"],
  ["core", "The core rules"],
  ["sag", "The sag rules"],
];

export async function publishPage(query, id) {
  const path = `/carriers/${id}`;
  const [carrier, releases] = await Promise.all([get(path, { number: query.number }), get(`${path}/releases`)]);
  const hasReleases = releases.some((release) => release.status === "ready");
  const plan = {
    number: carrier.number,
    bump: hasReleases ? (query.bump ?? "minor") : null,
    rules: query.rules || null,
  };
  const header = {
    title: `Publish ${carrier.name}`,
    back: [carrier.name, `#${path}`],
    lead: `Carrier version ${carrier.number}`,
  };
  const preview = await post(`${path}/releases/preview`, plan).catch((error) => error);
  if (preview instanceof Error) {
    const otherRules = query.rules && filters(filterSelect("rules", "Rule set", RULES));
    return page(header, failure(preview), row(linkButton("Preview a new version", `#${path}/edit`), otherRules));
  }

  const run = async () => {
    const published = await write(`${path}/releases`, { ...plan, expected: preview.token });
    toast(`Published ${published.name} ${published.version}. It is ready to download.`);
    return `#${path}`;
  };
  const release = preview.created
    ? card(
        `Release ${preview.version}`,
        hasReleases && filters(filterSelect("bump", "Kind of change", preview.superseded_by ? BUMPS_BACK : BUMPS)),
        form(
          { submit: `Publish ${preview.version}`, run },
          muted("A Release cannot be changed afterwards. It stays in this home until you hand its file to someone."),
        ),
      )
    : card(
        `Release ${preview.version}`,
        muted("This content is published already."),
        linkButton("Go to its Release", href(path, { number: carrier.number })),
      );
  return page(
    header,
    preview.notes.map((note) => notice("warn", plainly(note))),
    preview.superseded_by && row(linkButton("Go to the newest version", `#${path}`)),
    withAside(files(preview), [release, structure(preview)]),
  );
}

function files(preview) {
  const file = ({ path, size: bytes, text }) =>
    lazyFold([path, " ", h("small", size(bytes))], async () =>
      text === null ? muted("It is not text, or is too large to show.") : snippet(text),
    );
  return card(
    "What leaves this home",
    muted(
      "Quotes, conversations, reasons and drafts are left out. Your own prose and assets can still hold secrets, so read them.",
    ),
    preview.files.map(file),
  );
}

function structure({ structure, structure_left_out }) {
  const rules = filters(filterSelect("rules", "Rule set", RULES));
  if (!structure) return card("Structure", muted(`It is left out. ${capital(plainly(structure_left_out))}`), rules);
  const counts = Object.entries(structure).map(([name, records]) => [capital(spaced(name)), records.length]);
  return card(
    "Structure",
    facts(Object.fromEntries(counts)),
    fold(
      "Entities",
      structure.entities.map((entity) => h("p", entity.name, " ", h("small", entity.description))),
    ),
    rules,
  );
}
