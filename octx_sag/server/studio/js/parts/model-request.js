// Put a request to one's own assistant, where no model is configured or wanted.

import { get, post } from "../core/api.js";
import { reload } from "../core/navigation.js";
import { muted } from "./blocks.js";
import { snippet } from "./code.js";
import { ask, textarea } from "./forms.js";

export const asPrompt = (request) => request.messages.map((message) => message.content).join("\n\n");

/** `path` is a source's or a link review's: both have a `/request`, and take an `/answer`. */
export async function handInAnswer(path) {
  const request = await get(`${path}/request`);
  ask(
    {
      title: "Use your own assistant",
      wide: true,
      submit: "Hand in",
      run: (values) => post(`${path}/answer`, values).then(reload),
    },
    muted("Copy this request into any assistant, and paste its whole answer below."),
    snippet(asPrompt(request)),
    textarea("Answer", "text", { code: true, rows: 6, required: true }),
  );
}
