// List the carriers.

import { get } from "../core/api.js";
import { capital, count, dotted } from "../core/words.js";
import { tag } from "../parts/badges.js";
import { empty, linkButton, page } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { entries } from "../parts/lists.js";

export async function carriersPage() {
  const list = entries(await get("/carriers"), (carrier) => ({
    title: carrier.name,
    href: `#/carriers/${carrier.carrier_id}`,
    detail: dotted(carrier.description, `version ${carrier.version}`, count(carrier.item_count, "item")),
    aside: tag(capital(carrier.kind)),
  }));
  const create = linkButton([icon("plus"), "New carrier"], "#/carriers/new", "primary");
  const text = "Choose retained items, and get a skill, a prompt or a collection that you can publish as a Package.";
  return page(
    {
      title: "Carriers",
      lead: "Skills, prompts and collections, built from the knowledge that you retained.",
      actions: list && create,
    },
    list ?? empty("layers", "No carriers yet", text, create),
  );
}
