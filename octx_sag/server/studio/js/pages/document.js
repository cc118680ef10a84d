// Read an installed document.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { card, facts, page, withAside } from "../parts/blocks.js";
import { action } from "../parts/forms.js";
import { markdown, withoutTitle } from "../parts/markdown.js";
import { packageLink } from "../parts/package-links.js";

// A link gives a heading as a slug, and a search hit as its text.
const bare = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

export async function documentPage({ path = "", heading }, asset) {
  const [installation, found] = await Promise.all([
    get(`/installations/${asset}`),
    get(`/installations/${asset}/documents/${encodeURIComponent(path)}`),
  ]);
  const prose = withoutTitle(
    await markdown(found.text, (target) => packageLink(asset, found.path, target)),
    found.title,
  );
  const wanted = heading && bare(heading.split(" › ").at(-1));
  [...prose.querySelectorAll("h2, h3, h4, h5, h6")]
    .find((each) => bare(each.textContent) === wanted)
    ?.toggleAttribute("data-reveal");

  const useAsSource = async () =>
    go(`#/sources/${(await post("/sources", { asset, document: found.document_id })).window_id}`);
  const about = facts({ Release: `${installation.name} ${found.version}`, Path: found.path, ID: found.document_id });
  return page(
    {
      title: found.title,
      back: [installation.name, `#/installations/${asset}`],
      actions: action("Use as a source", useAsSource),
    },
    withAside(h("article.card", prose), card("Document", about)),
  );
}
