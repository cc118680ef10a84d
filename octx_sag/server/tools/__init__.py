"""What an assistant may do: read, and submit drafts. No tool approves, installs or publishes, or opens a local file.

A tool's docstring is its description. Models read it in every conversation, so it is short.
"""

from octx_sag.knowledge.drafts import DraftRequest
from octx_sag.server.tools import finding, knowledge, reading
from octx_sag.server.tools.tool import Listing, Tool

TOOLS = {
    tool.function.__name__: tool
    for tool in (
        Tool("Search", finding.search, finding.Search),
        Tool("Grep", finding.grep, finding.Grep),
        Tool("Read a document", reading.read_document, reading.Document),
        Tool("List documents", reading.list_documents, reading.Documents),
        Tool("List Installations", reading.list_installations, Listing),
        Tool("List topics", knowledge.list_topics, Listing),
        Tool("Read a topic", knowledge.get_topic_context, knowledge.Topic),
        Tool("Read the draft schema", knowledge.get_draft_schema, knowledge.SchemaPart),
        Tool("Draft knowledge", knowledge.create_knowledge_bundle_drafts, DraftRequest, read_only=False),
        Tool("Check on drafts", knowledge.get_draft_batch_status, knowledge.Batch),
    )
}
