// Where the reader was on each entry of the browser's history, so that Back and a reload return there.

let shown = null;

const links = () => [...document.querySelectorAll("main a[href]")];

/** Note the place on the page that is shown. Call it before another is drawn. */
export function leavePlace() {
  if (!shown) return;
  sessionStorage.setItem(shown, JSON.stringify({ top: scrollY, link: links().indexOf(document.activeElement) }));
}

/** The place noted for the current entry, as `{ top, link }`, or null on a first visit. */
export function enterPlace() {
  if (!history.state?.place) history.replaceState({ place: `place ${Date.now()} ${Math.random()}` }, "");
  shown = history.state.place;
  const noted = JSON.parse(sessionStorage.getItem(shown));
  return noted && { top: noted.top, link: links()[noted.link] };
}

// The browser would restore the position before the page has been drawn.
history.scrollRestoration = "manual";
addEventListener("pagehide", leavePlace);
