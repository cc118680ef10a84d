"""Quote text for YAML, the same way wherever frontmatter is written."""

import json
import re


def yaml_quoted(text: str) -> str:
    """A double-quoted scalar on one line, which every YAML version reads as `text`."""
    # JSON's quoting is YAML's, except for a few characters that YAML does not accept unescaped.
    scalar = json.dumps(text, ensure_ascii=False)
    if scalar.isprintable():
        return scalar
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", scalar)
