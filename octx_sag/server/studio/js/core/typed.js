// Text that was typed and is not saved yet. It stays in this browser until it is saved or dropped.
//
// A record is in the tab's storage, so that two tabs keep their own texts, and in the browser's, so that it outlives
// the tab.

import { status } from "./status.js";

/** Fires "change" when a record comes or goes. */
export const typed = new EventTarget();

// One address can serve several homes in turn.
const prefix = () => `typed ${status.home} `;
const announce = () => typed.dispatchEvent(new Event("change"));

export function recall(key) {
  return JSON.parse(sessionStorage.getItem(prefix() + key) ?? localStorage.getItem(prefix() + key));
}

/** Returns whether the browser had room for it. */
export function keep(key, record) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(prefix() + key, JSON.stringify(record));
    return true;
  } catch {
    return false;
  } finally {
    announce();
  }
}

/** Drop this tab's record. What another tab has typed since is left alone. */
export function forget(key) {
  const name = prefix() + key;
  if (sessionStorage.getItem(name) === localStorage.getItem(name)) localStorage.removeItem(name);
  sessionStorage.removeItem(name);
  announce();
}

/** Drop a record, whichever tab typed it. */
export function drop(key) {
  localStorage.removeItem(prefix() + key);
  forget(key);
}

/** Every record, each with its `key`. */
export function allTyped() {
  const names = new Set([...Object.keys(sessionStorage), ...Object.keys(localStorage)]);
  const keys = [...names].filter((name) => name.startsWith(prefix())).map((name) => name.slice(prefix().length));
  return keys.map((key) => ({ key, ...recall(key) }));
}

addEventListener("storage", announce);
