// List the Installations.

import { get, write } from "../core/api.js";
import { count, dotted, shortDigest } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { action } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { entries } from "../parts/lists.js";
import { plainly } from "../parts/messages.js";
import { toast } from "../parts/toast.js";

export const installationEntry = (each) => ({
  title: each.name,
  href: `#/installations/${each.asset_id}`,
  detail: dotted(`Version ${each.version}`, each.signer && "signed", each.source, shortDigest(each.package_digest)),
  aside: [
    each.tags.map(tag),
    each.available_version && badge("pending", `${each.available_version} is available`),
    badge(each.state),
  ],
});

export async function installationsPage() {
  const { installations } = await get("/installations");
  const install = linkButton([icon("upload"), "Install a Package"], "#/install", "primary");
  const hasSources = installations.some((each) => each.source && !each.pinned);
  const list = entries(installations, installationEntry);
  return page(
    {
      title: "Installations",
      lead: "The Packages that searches and assistants answer from.",
      actions: [hasSources && action("Check for updates", checkForUpdates), list && install],
    },
    list ?? empty("package", "Nothing is installed yet", "Drop a .octx file anywhere in this window.", install),
  );
}

async function checkForUpdates() {
  const answers = await write("/updates");
  const answered = answers.filter((each) => !each.error);
  const newer = answered.filter((each) => each.wanted !== each.version);
  for (const { name, error } of answers) if (error) toast(`${name} could not be checked. ${plainly(error)}`);
  if (answered.length) toast(newer.length ? `Found ${count(newer.length, "update")}.` : "No update was found.");
}
