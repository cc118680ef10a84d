// How the things that several pages list appear in `entries`.

import { href } from "../core/navigation.js";
import { capital, count, dotted } from "../core/words.js";
import { badge, tag } from "./badges.js";

export const entityEntry = ({ entity, source_name, owner }) => ({
  title: entity.label,
  href: `#/library/entities/${entity.entity_id}`,
  detail: dotted(entity.description, source_name, count(entity.mentions.length, "mention")),
  aside: [entity.status === "unresolved" && badge("unresolved"), owner && badge("applied"), tag(capital(entity.level))],
});

export const itemBadges = ({ stale, stale_entity_ids, status }) => [
  (stale || stale_entity_ids?.length > 0) && badge("stale"),
  badge(status),
];

export const boundItemEntry = (item) => ({
  title: item.title,
  href: `#/knowledge/${item.knowledge_id}`,
  aside: itemBadges(item),
});

export function pairEntry({ left, right, obstacle, reviews }) {
  const [review, state] = Object.entries(reviews).findLast(([, each]) => each !== "cancelled_before_start") ?? [];
  const compare = href("/links/new", { left: left.entity.entity_id, right: right.entity.entity_id });
  return {
    title: `${left.entity.label} and ${right.entity.label}`,
    href: review ? `#/links/${review}` : !obstacle && compare,
    detail: dotted(`${left.source_name} and ${right.source_name}`, obstacle),
    aside: review ? badge(state) : obstacle ? badge("warning", "Blocked") : badge("pending", "To compare"),
  };
}
