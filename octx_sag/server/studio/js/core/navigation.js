// The address of a page is `#/path?query`, so each view can be reloaded, bookmarked and gone back to.

import { withQuery } from "./api.js";

export const href = (path, query) => `#${withQuery(path, query)}`;

export function here() {
  const [, path, search] = location.hash.match(/^#?([^?]*)(.*)$/);
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

/** The address of this page with some of its query changed. */
export const hereWith = (changes) => href(here().path, { ...here().query, ...changes });

/** Draw the page again from fresh data. */
export const reload = () => window.dispatchEvent(new Event("hashchange"));

export function go(address) {
  if (address === location.hash) reload();
  else location.hash = address;
}

/** `place` is `{ anchor }` or `{ line, end }`. */
export const documentHref = (asset, path, place) => href(`/installations/${asset}/document`, { path, ...place });
