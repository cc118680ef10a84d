// The lines that connect an assistant or a chat client to this home.

import { h } from "../core/dom.js";
import { status } from "../core/status.js";
import { badge } from "../parts/badges.js";
import { card, facts, muted, page, row } from "../parts/blocks.js";
import { snippet } from "../parts/code.js";

export async function connectPage() {
  const { command, home, project, model, environment, secret_names, assistant_token: token, version } = status;
  const withToken = (text) => snippet(text, text.replace(token, "•".repeat(16)));
  const settings = (server) => JSON.stringify({ mcpServers: { octx: server } }, null, 2);
  // A client starts the command with none of this server's settings.
  const env = { ...environment, ...Object.fromEntries(secret_names.map((name) => [name, "..."])) };
  const args = ["mcp", "--home", home, ...(project ? ["--project", project] : ["--no-project"])];
  const chat = `from openai import OpenAI

client = OpenAI(base_url="${location.origin}/v1", api_key="${token}")
question = {"role": "user", "content": "Who approves a deploy?"}
print(client.chat.completions.create(model="octx", messages=[question]).choices[0].message.content)`;
  return page(
    {
      title: "Connect",
      lead: "An assistant can search, read and submit drafts. It can never approve, install or publish.",
    },
    h(
      "div.halves.level",
      card(
        "MCP, started by the client",
        muted(
          "Paste this into the MCP settings of Claude Desktop, Cursor or a similar client on this machine. It works without this server.",
        ),
        snippet(settings({ command, args, ...(Object.keys(env).length > 0 && { env }) })),
        secret_names.length > 0 && muted(`Put your own value in place of the dots: ${secret_names.join(", ")}.`),
      ),
      card(
        "MCP, over HTTP",
        muted(
          "The token here opens only MCP and chat. It changes at each start, unless you set ",
          h("code", "OCTX_SAG_TOKEN"),
          ".",
        ),
        withToken(
          settings({ type: "http", url: `${location.origin}/mcp`, headers: { Authorization: `Bearer ${token}` } }),
        ),
      ),
    ),
    card(
      null,
      row(h("h2", "Chat, for any OpenAI client"), model ? badge("ready", model) : badge("off")),
      model
        ? muted("Answers come from installed knowledge, with their sources.")
        : muted(
            "To turn it on, set ",
            h("code", "OCTX_SAG_LLM_URL"),
            " and ",
            h("code", "OCTX_SAG_LLM_MODEL"),
            ", and start the server again.",
          ),
      withToken(chat),
    ),
    card("This server", facts({ Home: home, Project: project, Version: version })),
  );
}
