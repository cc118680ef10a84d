// Ask for the token.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { setToken } from "../core/session.js";
import { brand, card, muted } from "../parts/blocks.js";
import { input } from "../parts/fields.js";
import { form } from "../parts/forms.js";

export function signInPage() {
  document.title = "Sign in · OCTX Studio";
  const run = async ({ token }) => {
    await request("/api/studio/status", {}, token.trim()).catch((error) => {
      if (error.status === 401)
        error.message = "That is not this server's token. A generated one changes at each start.";
      throw error;
    });
    setToken(token.trim());
  };
  return h(
    "main.sign-in",
    brand(),
    card(
      null,
      h("h1", "Sign in"),
      muted("Open the link that ", h("code", "octx-sag serve"), " printed when it last started, or enter its token."),
      form(
        { submit: "Sign in", run },
        input("Token", "token", {
          type: "password",
          required: true,
          pattern: "[ -~]+",
          hint: "OCTX_SAG_TOKEN, if you set it.",
        }),
      ),
    ),
  );
}
