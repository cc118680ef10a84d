// An error, with what to do about it.

import { ApiError } from "../core/api.js";
import { h } from "../core/dom.js";
import { reload } from "../core/navigation.js";
import { empty, linkButton, notice, page } from "./blocks.js";
import { plainly, problemText } from "./messages.js";

/** For an action that failed. The page stays, and so does what was typed. */
export function failure(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const shown = error.isConflict || error.status === 404 ? outOfDate(error) : notice("bad", sentences(error));
  shown.role = "alert";
  return shown;
}

const sentences = (error) => error.problems?.map(problemText) ?? [plainly(error.message)];

function outOfDate(error) {
  const showLatest = (event) => {
    event.target.closest("dialog")?.close();
    reload();
  };
  // The numbers that a program compares say nothing to a reader.
  const isAboutVersions = / is at version \d+, not \d+/.test(error.message);
  return notice(
    "warn",
    h("strong", "Nothing was changed"),
    isAboutVersions ? "This page is out of date: what it shows was changed elsewhere." : sentences(error),
    h("button.small", { type: "button", onclick: showLatest }, "Load the latest"),
  );
}

/** For a page that could not be loaded. */
export function failurePage(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const text = sentences(error).join(" ");
  const back = h("button", { onclick: () => history.back() }, "Go back");
  if (error.status === 404) {
    const search = linkButton("Search", "#/", "primary");
    return page({ title: "Not found" }, empty("search", "It is not here, or not any more", text, back, search));
  }
  const again = h("button.primary", { onclick: reload }, "Try again");
  return page({ title: "Something went wrong" }, empty("warn", "This page cannot be shown", text, back, again));
}
