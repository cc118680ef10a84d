// The token. It lasts as long as the tab, and a new tab asks the open ones for it.

const tabs = new BroadcastChannel("session");

/** Fires "change" on signing in or out. */
export const session = new EventTarget();
export const token = () => sessionStorage.getItem("token");

export function setToken(value) {
  if (value) sessionStorage.setItem("token", value);
  else sessionStorage.removeItem("token");
  session.dispatchEvent(new Event("change"));
}

/** Take the token from a sign-in link, and out of the address bar. */
export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  const given = location.hash.slice("#token=".length);
  history.replaceState(null, "", "/#/");
  sessionStorage.setItem("token", given);
  tabs.postMessage({ token: given });
}

export function signOut() {
  tabs.postMessage({ token: null });
  setToken(null);
}

tabs.onmessage = ({ data }) => {
  if (data.asking && token()) tabs.postMessage({ token: token() });
  else if (!data.asking && data.token !== token()) setToken(data.token);
};
if (!token()) tabs.postMessage({ asking: true });
