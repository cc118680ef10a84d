// Calls to the HTTP API. A path is given without its `/api`.

import { setToken, token } from "./session.js";

export class ApiError extends Error {
  constructor(status, body) {
    const { message, code, problems } = body?.error ?? {};
    super(message ?? `The server answered with status ${status}. Its terminal has the details.`);
    Object.assign(this, { status, code, problems, plan: body?.plan, validation: body?.validation });
  }

  /** Whether what the request was about has changed since the page read it. */
  get isConflict() {
    return ["OCTX_SAG_CONFLICT", "OCTX_SAG_UNDOES_REJECTION"].includes(this.code);
  }
}

/** An error that the Studio raises itself, to be shown like the server's. */
export const refusal = (message, status = 422) => new ApiError(status, { error: { message } });

/** `path?name=value`. Empty values are left out, and a list repeats its name. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
  return text ? `${path}?${text}` : path;
}

export async function request(url, options = {}, bearer = token()) {
  const headers = { Authorization: `Bearer ${bearer}`, ...options.headers };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw refusal("The server does not answer. Check that it is still running, then try again.", 0);
  });
  if (response.status === 401 && bearer === token()) setToken(null);
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response;
}

async function send(method, path, body) {
  const options = { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await request(`/api${path}`, options);
  return response.status === 204 ? null : response.json();
}

export const get = async (path, query) => (await request(withQuery(`/api${path}`, query))).json();
export const getBlob = async (path, query) => (await request(withQuery(`/api${path}`, query))).blob();

/** A question that needs a body, such as a preview. It changes nothing. */
export const post = (path, body = {}) => send("POST", path, body);

export const upload = async (path, file) => (await request(`/api${path}`, { method: "POST", body: file })).json();

/** A change. */
export const write = (path, body = {}, method = "POST") =>
  once(`${method} ${path} ${body.expected_version ?? ""}`, (request_id) => {
    const sent = { ...body, request_id };
    return method === "DELETE" ? send(method, withQuery(path, sent)) : send(method, path, sent);
  });

/** A change whose body is a file. */
export const writeFile = (path, query, file) =>
  once(`POST ${path}`, (request_id) => upload(withQuery(path, { ...query, request_id }), file));

// Until the server has answered, each retry has the same request ID, so the change is made only once.
async function once(route, attempt) {
  const slot = `unanswered ${route}`;
  const id = sessionStorage.getItem(slot) ?? newRequestId();
  sessionStorage.setItem(slot, id);
  try {
    const answer = await attempt(id);
    sessionStorage.removeItem(slot);
    return answer;
  } catch (error) {
    // Only a refusal of the request itself settles what became of the attempts before it.
    if (error.status > 401 && error.status < 500) sessionStorage.removeItem(slot);
    if (!error.message.includes(id)) throw error;
    throw refusal("Your earlier attempt did arrive, and was saved as it was then. This one changed nothing.");
  }
}

// `crypto.randomUUID` is missing on plain HTTP to another machine.
export const newRequestId = () => `studio-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

/** Save a response as the file that `name` calls for, and return its headers. A plain link could carry no token. */
export async function download(path, name) {
  const response = await request(`/api${path}`);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return response.headers;
}
