"""`index.md` and `log.md`."""

from ..case import invalid, valid
from ..package import Content, Package
from ..samples import DOCUMENT_2, PLAIN, STRUCTURED, page

INDEX = "# Drinks\n\n- [Tea](tea.md)\n"
LOG = "# Log\n\n## 2026-01-02\n\n- Added storage.\n\n## 2026-01-01\n\n* Started.\n"
VERSIONED = '---\nokf_version: "0.1"\n---\n'


def index(content: Content, folder: str = "") -> Package:
    return PLAIN.put(f"knowledge/{folder}index.md", content)


def log(content: str, folder: str = "") -> Package:
    return PLAIN.put(f"knowledge/{folder}log.md", content)


CASES = [
    valid("OKF-1 OKF-2", "index", index(INDEX)),
    valid("OKF-1 OKF-3", "log", log(LOG)),
    valid("OKF-1 DOC-2", "log with a BOM and CRLF", log("\ufeff" + LOG.replace("\n", "\r\n"))),
    valid("OKF-1", "heading below other text", index("Welcome.\n\n" + INDEX)),
    valid("OKF-1 SAG-9", "reserved file needs no chunk", STRUCTURED.put("knowledge/index.md", INDEX)),
    invalid("OKF-1", "index with only a second-level heading", index("#" + INDEX)),
    invalid("OKF-1", "index with an underlined heading", index("Drinks\n======\n\n- [Tea](tea.md)\n")),
    invalid("OKF-1", "heading with no space", index(INDEX.replace("# ", "#"))),
    invalid("OKF-1", "log with no title", log(LOG.removeprefix("# Log\n\n"))),
    invalid("OKF-1", "index in Latin-1", index(INDEX.replace("Tea", "Thé").encode("latin-1"))),
    valid("OKF-2", "star bullet with a description", index("# Drinks\n\n* [Tea](tea.md) - how to brew it\n")),
    valid("OKF-2", "indented plus bullet", index("# Drinks\n\n- Hot\n  + [Tea](tea.md)\n")),
    valid("OKF-2", "nested index with a dead link", index(INDEX, "hot/")),
    invalid("OKF-2", "nested index with no link", index("# Drinks\n\n- Tea\n", "hot/")),
    invalid("OKF-2", "link outside a bullet", index("# Drinks\n\n[Tea](tea.md)\n")),
    invalid("OKF-2", "link in a numbered list", index("# Drinks\n\n1. [Tea](tea.md)\n")),
    invalid("OKF-2", "link late in its bullet", index("# Drinks\n\n- See [Tea](tea.md)\n")),
    invalid("OKF-2", "link text with a bracket", index("# Drinks\n\n- [Tea [green]](tea.md)\n")),
    invalid("OKF-2", "link with no target", index("# Drinks\n\n- [Tea]()\n")),
    valid("OKF-3", "same date twice", log(LOG.replace("01-02", "01-01"))),
    valid("OKF-3", "prose and subheadings in a log", log(LOG.replace("- Added", "Busy day.\n\n### Pages\n\n- Added"))),
    invalid("OKF-3", "nested log with no date", log("# Log\n\n- Started.\n", "hot/")),
    invalid("OKF-3", "date in another form", log("# Log\n\n## 2026-1-1\n\n- Started.\n")),
    invalid("OKF-3", "date followed by a title", log("# Log\n\n## 2026-01-01 First day\n\n- Started.\n")),
    invalid("OKF-3", "impossible date", log(LOG.replace("01-02", "02-30"))),
    invalid("OKF-3", "oldest date first", log(LOG.replace("2026-01-02", "2025-12-31"))),
    invalid("OKF-3", "first date with no bullet", log(LOG.replace("- Added", "Added"))),
    invalid("OKF-3", "last date with no bullet", log(LOG.replace("* Started", "Started"))),
    valid("OKF-4", "root index with a version", index(VERSIONED + INDEX)),
    invalid("OKF-4", "root index with another key", index(VERSIONED.replace("okf", "title: Drinks\nokf") + INDEX)),
    invalid("OKF-4", "index written as a document", index(page(document_id=DOCUMENT_2, body=INDEX))),
    invalid("OKF-4", "nested index with a version", index(VERSIONED + INDEX, "hot/")),
    invalid("OKF-4", "log with frontmatter", log(VERSIONED + LOG)),
]
