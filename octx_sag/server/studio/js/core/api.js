// Calls to the HTTP API. A path is given without its `/api`.

import { setToken, token } from "./session.js";

export class ApiError extends Error {
  constructor(status, body) {
    super(body?.error?.message ?? `The server answered with status ${status}. Its terminal has the details.`);
    Object.assign(this, { status, code: body?.error?.code, plan: body?.plan, validation: body?.validation });
  }
}

/** `path?name=value`. Empty values are left out, and a list repeats its name. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
  return text ? `${path}?${text}` : path;
}

export async function request(url, options = {}, bearer = token()) {
  const headers = { Authorization: `Bearer ${bearer}`, ...options.headers };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    const message = "The server does not answer. Check that octx-sag serve is still running, then try again.";
    throw new ApiError(0, { error: { message } });
  });
  if (response.status === 401 && bearer === token()) setToken(null);
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response;
}

async function send(method, path, body = {}) {
  const options = { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await request(`/api${path}`, options)).json();
}

export const get = async (path, query) => (await request(withQuery(`/api${path}`, query))).json();
export const post = (path, body) => send("POST", path, body);
export const patch = (path, body) => send("PATCH", path, body);
export const remove = (path) => request(`/api${path}`, { method: "DELETE" });
export const upload = async (path, file) => (await request(`/api${path}`, { method: "POST", body: file })).json();

/** Save a response as the file that `name` calls for, and return its headers. A plain link could carry no token. */
export async function download(path, name) {
  const response = await request(`/api${path}`);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return response.headers;
}
