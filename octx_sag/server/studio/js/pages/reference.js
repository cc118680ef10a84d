// The HTTP API, as its OpenAPI schema describes it.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { token } from "../core/session.js";
import { card, coded, lazyFold, muted, page, table } from "../parts/blocks.js";
import { snippet } from "../parts/code.js";

const DEEPEST = 2;
const TONES = { get: "info", post: "good", patch: "warn", delete: "bad" };

export async function referencePage() {
  const { paths, components } = await (await request("/openapi.json")).json();
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, each]) => ({ path, method, ...each })),
  );
  const resolve = (schema) => (schema?.$ref ? components.schemas[schema.$ref.split("/").at(-1)] : schema);
  const entry = (each) =>
    lazyFold([h(`span.badge.method.${TONES[each.method]}`, each.method.toUpperCase()), each.path], async () =>
      details(each, resolve),
    );
  return page(
    {
      title: "API",
      lead: h("p", "Everything that the Studio does. The OpenAPI schema is at ", h("code", "/openapi.json"), "."),
    },
    snippet(curl(token()), curl("•".repeat(16))),
    muted("Copy puts this server's token in place of the dots. It opens everything, so keep it to yourself."),
    [...Map.groupBy(operations, (each) => each.tags[0])].map(([tag, group]) => card(tag, group.map(entry))),
  );
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const curl = (bearer) =>
  `curl -H ${quoted(`Authorization: Bearer ${bearer}`)} ${quoted(`${location.origin}/api/search?q=deploys&k=3`)}`;

function details({ description, parameters = [], requestBody, responses }, resolve) {
  const [type, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const answer = Object.values(responses)[0].content?.["application/json"]?.schema;
  const named = parameters.map((each) => ({ ...each.schema, ...each }));
  return [
    h("p", coded(description)),
    fieldTable("Parameter", named),
    body && [
      muted(`The body is ${type}. `, coded(resolve(body.schema).description)),
      fieldTable("Body", fields(body.schema, resolve)),
    ],
    fieldTable("Answer", fields(answer, resolve), false),
  ];
}

/** The fields of an object, or of a list's entries, each followed by its own. */
function fields(schema, resolve, prefix = "", depth = 0) {
  const given = schema?.anyOf?.find((each) => each.type !== "null") ?? schema;
  if (given?.items) return fields(given.items, resolve, prefix && `${prefix}[]`, depth);
  const { properties = {}, required = [] } = resolve(given) ?? {};
  return Object.entries(properties).flatMap(([key, each]) => {
    const name = prefix ? `${prefix}.${key}` : key;
    const inner = depth < DEEPEST ? fields(each, resolve, name, depth + 1) : [];
    return [{ ...each, name, required: required.includes(key) }, ...inner];
  });
}

function fieldTable(heading, listed, isInput = true) {
  const note = (each) =>
    each.required ? "Required" : each.default === undefined ? "Optional" : `Default: ${JSON.stringify(each.default)}`;
  const rows = listed.map((each) => [
    h("code", each.name),
    typeOf(each),
    [isInput && `${note(each)}. `, coded(each.description)],
  ]);
  return rows.length > 0 && table([heading, "Type", "Notes"], rows);
}

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf)
    return schema.anyOf
      .filter((each) => each.type !== "null")
      .map(typeOf)
      .join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.enum?.join(", ") ?? schema.const ?? schema.type ?? "any";
}
