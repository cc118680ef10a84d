// List the Installations.

import { get } from "../core/api.js";
import { dotted, shortDigest } from "../core/words.js";
import { badge, tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { entries } from "../parts/lists.js";

export const installationEntry = (each) => ({
  title: each.name,
  href: `#/installations/${each.asset_id}`,
  detail: dotted(`Version ${each.version}`, shortDigest(each.package_digest)),
  aside: [each.tags.map(tag), badge(each.state)],
});

export async function installationsPage() {
  const { installations } = await get("/installations");
  const install = linkButton([icon("upload"), "Install a Package"], "#/install", "primary");
  const list = entries(installations, installationEntry);
  return page(
    {
      title: "Installations",
      lead: "The Packages that searches and assistants answer from.",
      actions: list && install,
    },
    list ?? empty("package", "Nothing is installed yet", "Drop a .octx file anywhere in this window.", install),
  );
}
