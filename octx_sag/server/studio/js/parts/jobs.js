// Long work. The server keeps its state, so a page only starts it, and then shows what the server says.

import { newRequestId, post } from "../core/api.js";
import { h, put } from "../core/dom.js";
import { reload } from "../core/navigation.js";
import { number } from "../core/words.js";

const STARTING_MS = 150;
const WATCHING_MS = 700;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Ask `path` for work, and wait until it `hasBegun()` or has ended. A refusal before that is thrown. */
export async function start(path, body, hasBegun) {
  let hasEnded = false;
  // Each press has its own request ID. The answer may never be awaited, and the server's state says what has run.
  const ended = post(path, { ...body, request_id: newRequestId() }).finally(() => (hasEnded = true));
  // Once it has begun, a failure is part of the state that its page shows.
  ended.catch(() => {});
  do await Promise.race([ended, pause(STARTING_MS)]);
  while (!hasEnded && !(await hasBegun()));
  if (hasEnded) await ended;
}

/**
 * A bar for running work. `read()` gives `{ text, done, total }` while it runs, and nothing once it has ended.
 * The page is then drawn again, if the bar is still on it.
 */
export function progress(first, read) {
  const bar = h("progress", { "aria-label": "Progress" });
  const line = h("p.muted", { role: "status" });
  const show = ({ text, done, total }) => {
    put(line, text, total > 0 && ` ${number(done)} of ${number(total)}.`, " It goes on if you leave this page.");
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  };
  const follow = async () => {
    // The first wait also covers the time until the page is shown.
    do await pause(WATCHING_MS);
    while (!bar.isConnected && document.querySelector(".loading:not([hidden])"));
    while (bar.isConnected) {
      try {
        const now = await read();
        if (now) show(now);
        else if (bar.isConnected && !isInUse()) return reload();
      } catch (error) {
        if (error.status === 404 && bar.isConnected) return reload();
        put(line, "The server does not answer, so the state of this work is not known. Trying again…");
      }
      await pause(WATCHING_MS);
    }
  };
  show(first);
  follow();
  return h("div.stack.tight", line, bar);
}

const isInUse = () => document.querySelector("dialog[open]") || document.activeElement.matches("input, textarea");
