// An error, with what to do about it.

import { ApiError } from "../core/api.js";
import { h } from "../core/dom.js";
import { reload } from "../core/navigation.js";
import { empty, linkButton, notice, page } from "./blocks.js";

/** For an action that failed. The page stays, and so does what was typed. */
export function failure(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const latest = h("button.small", { type: "button", onclick: reload }, "Load the latest");
  const shown =
    error.code === "OCTX_SAG_CONFLICT"
      ? notice(
          "warn",
          h("strong", "This page is out of date"),
          error.message,
          "Copy anything that you typed and want to keep.",
          latest,
        )
      : notice("bad", error.message);
  shown.role = "alert";
  return shown;
}

/** For a page that could not be loaded. */
export function failurePage(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const back = h("button", { onclick: () => history.back() }, "Go back");
  if (error.status === 404) {
    const way = empty(
      "search",
      "It is not here, or not any more",
      error.message,
      back,
      linkButton("Search", "#/", "primary"),
    );
    return page({ title: "Not found" }, way);
  }
  const again = h("button.primary", { onclick: reload }, "Try again");
  return page(
    { title: "Something went wrong" },
    empty("warn", "This page cannot be shown", error.message, back, again),
  );
}
