// Start the Studio, and draw the page that the address names.

import { put } from "./core/dom.js";
import { here } from "./core/navigation.js";
import { enterPlace, leavePlace } from "./core/places.js";
import { session, takeTokenFromLink, token } from "./core/session.js";
import { refreshStatus, status } from "./core/status.js";
import { acceptDrops } from "./pages/install.js";
import { signInPage } from "./pages/sign-in.js";
import { failurePage } from "./parts/failure.js";
import { frame, loading, main, markPlace } from "./parts/frame.js";
import { refreshIfIdle, settle } from "./parts/pressing.js";
import { pageFor } from "./routes.js";

let latest = 0;
let shownPath = null;
// A sign-in link that is opened in a tab leads back to what the tab was showing.
let wanted = "#/";

async function draw() {
  await takeTokenFromLink(wanted);
  const turn = ++latest;
  wanted = location.hash || "#/";
  if (frame.isConnected) leavePlace();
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
  const isSamePage = path === shownPath;
  const focusedId = isSamePage && document.activeElement.id;
  if (!isSamePage) for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  put(main, page);
  settle(page);
  markPlace(path);
  const title = page.querySelector("h1");
  document.title = `${title.textContent} · OCTX Studio`;
  shownPath = path;

  const place = enterPlace();
  const revealed = page.querySelector("[data-reveal]");
  if (place) scrollTo(0, place.top);
  else if (revealed) revealed.scrollIntoView();
  else if (!isSamePage) scrollTo(0, 0);
  // The old page took the focus with it. Give it to the same control, else to where the new page starts.
  const target = place?.link ?? ((focusedId && document.getElementById(focusedId)) || revealed);
  (target ?? page.querySelector("[data-start]") ?? title).focus({ preventScroll: true });
  page.dispatchEvent(new Event("shown"));
}

addEventListener("hashchange", draw);
document.addEventListener("visibilitychange", () => document.hidden || refreshIfIdle());
session.addEventListener("change", draw);
acceptDrops();
draw();
