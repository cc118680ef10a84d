// Links between the documents of one Package.

import { documentHref } from "../core/navigation.js";

/** The Studio's address for a link in the document at `path`, if it leads to a document or to one of its headings. */
export function packageLink(asset, path, target) {
  // A target that starts with a slash is relative to `knowledge/`.
  const base = `package://knowledge/${path.split("/").slice(1).map(encodeURIComponent).join("/")}`;
  try {
    const url = new URL(target, base);
    // An index or a log is for navigation, and is not a document.
    if (
      !url.href.startsWith("package://knowledge/") ||
      !url.pathname.endsWith(".md") ||
      /\/(index|log)\.md$/.test(url.pathname)
    )
      return null;
    return documentHref(asset, `knowledge${decodeURIComponent(url.pathname)}`, decodeURIComponent(url.hash.slice(1)));
  } catch {
    return null; // not a URL, or a broken escape
  }
}
