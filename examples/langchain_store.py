"""Search an Installation with LangChain, on the vectors that it already has.

pip install langchain-core
python examples/langchain_store.py handbook "How many days of holiday do I get?"
"""

import sys

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

import octx_sag


class InstalledEmbeddings(Embeddings):
    """Gives LangChain the stored vector of each text, and embeds only the queries."""

    def __init__(self, vectors: dict[str, list[float]]) -> None:
        self.vectors = vectors
        self.embedder = octx_sag.configured_embedder()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.vectors[text] for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self.embedder.embed_query(text).tolist()


asset, question = sys.argv[1:]
documents, vectors = [], {}
with octx_sag.Home() as home:
    for chunk in octx_sag.iter_chunks(home, asset, vectors=True):
        if chunk.vector:
            text = f"{chunk.heading}\n\n{chunk.text}"
            documents.append(Document(text, id=chunk.chunk_id, metadata={"path": chunk.path, "version": chunk.version}))
            vectors[text] = chunk.vector

store = InMemoryVectorStore(InstalledEmbeddings(vectors))
store.add_documents(documents)
for document in store.similarity_search(question, k=3):
    print(document.metadata["path"], document.metadata["version"])
