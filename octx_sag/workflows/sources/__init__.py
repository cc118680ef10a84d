"""From source records to knowledge: `windows`, `extraction`, `catalog`, `recall`, `links` and `library`.

An argument that names a record takes its full or short ID. Reading and resuming never call a model.
"""
