// What the server last said of itself: its `model`, its `home`, the `pending_drafts` and so on.

import { get } from "./api.js";

export const status = {};

export async function refreshStatus() {
  Object.assign(status, await get("/studio/status"));
}
