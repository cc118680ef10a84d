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

/** Take the token out of a sign-in link's address, and show `address`. It is used only if the server knows it. */
export async function takeTokenFromLink(address) {
  if (!location.hash.startsWith("#token=")) return;
  const given = location.hash.slice("#token=".length);
  history.replaceState(null, "", `/${address}`);
  const headers = { Authorization: `Bearer ${given}` };
  const response = await fetch("/api/studio/status", { headers }).catch(() => null);
  if (!response?.ok) return;
  sessionStorage.setItem("token", given);
  tabs.postMessage({ token: given });
}

export function signOut() {
  tabs.postMessage({ token: null });
  setToken(null);
}

tabs.onmessage = ({ data }) => {
  if (data.asking) {
    if (token()) tabs.postMessage({ offered: token() });
  } else if (data.offered) {
    // The offering tab may not know yet that its token is stale, so a tab that has one keeps it.
    if (!token()) setToken(data.offered);
  } else if (data.token !== token()) setToken(data.token);
};
if (!token()) tabs.postMessage({ asking: true });
