// Put a request to one's own assistant, where no model is configured or wanted.

import { get, refusal, write } from "../core/api.js";
import { reload } from "../core/navigation.js";
import { muted } from "./blocks.js";
import { snippet } from "./code.js";
import { textarea } from "./fields.js";
import { ask } from "./forms.js";

export const asPrompt = (request) => request.messages.map((message) => message.content).join("\n\n");

/** `path` is a source's or a link review's: both have a `/request`, and take an `/answer`. */
export async function handInAnswer(path) {
  const request = await get(`${path}/request`);
  const run = async (values) => {
    const { state, detail, rejections } = await write(`${path}/answer`, values);
    if (state !== "failed") return;
    // A source puts the attempt on record, so its page has changed too.
    reload();
    const reasons = rejections.slice(0, 5).map((each) => [each.about, each.detail].filter(Boolean).join(": "));
    throw refusal([detail, ...reasons].join("\n"));
  };
  ask(
    {
      title: "Use your own assistant",
      wide: true,
      submit: "Hand in",
      run,
    },
    muted("Copy this request into any assistant, and paste its whole answer below."),
    snippet(asPrompt(request)),
    textarea("Answer", "text", { code: true, rows: 6, required: true }),
  );
}
