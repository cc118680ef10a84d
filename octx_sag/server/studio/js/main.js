// Start the Studio, and draw the page that the address names.

import { put } from "./core/dom.js";
import { here } from "./core/navigation.js";
import { session, takeTokenFromLink, token } from "./core/session.js";
import { refreshStatus, status } from "./core/status.js";
import { acceptDrops } from "./pages/install.js";
import { signInPage } from "./pages/sign-in.js";
import { failurePage } from "./parts/failure.js";
import { frame, loading, main, markPlace } from "./parts/frame.js";
import { pageFor } from "./routes.js";

let latest = 0;
let shownPath = null;

async function draw() {
  takeTokenFromLink();
  const turn = ++latest;
  if (!token()) {
    put(document.body, signInPage()).querySelector("input").focus();
    return;
  }
  if (!frame.isConnected) put(document.body, frame);
  const { path, query } = here();
  loading.hidden = false;
  const page = await build(path, query).catch(failurePage);
  if (turn !== latest) return;
  loading.hidden = true;
  show(page, path);
}

async function build(path, query) {
  const refreshed = refreshStatus();
  // Pages read the status, so only the first has to wait for it.
  if (!status.version) await refreshed;
  const [page] = await Promise.all([pageFor(path, query), refreshed]);
  return page;
}

function show(page, path) {
  const focusedId = path === shownPath && document.activeElement.id;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  put(main, page);
  markPlace(path);
  const title = page.querySelector("h1");
  document.title = `${title.textContent} · OCTX Studio`;
  if (path !== shownPath) scrollTo(0, 0);
  // The old page took the focus with it. Give it to the same control, else to where the new page starts.
  const target = (focusedId && document.getElementById(focusedId)) || page.querySelector("[data-start]") || title;
  target.focus({ preventScroll: true });
  page.querySelector("[data-reveal]")?.scrollIntoView();
  shownPath = path;
}

addEventListener("hashchange", draw);
session.addEventListener("change", draw);
acceptDrops();
draw();
