"""`index.md` and `log.md`."""

from ..case import invalid, valid
from ..package import Content, Package
from ..samples import DOCUMENT_2, PLAIN, STRUCTURED, page

INDEX = "# Drinks\n\n- [Tea](tea.md)\n"
LOG = "# Log\n\n## 2026-01-02\n\n- Added storage.\n\n## 2026-01-01\n\n* Started.\n"
NOT_DATES = {"letters": "YYYY-MM-DD", "slashes": "2027/01/01", "a short year": "27-01-01", "a short day": "2027-01-1"}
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
    invalid("OKF-2", "link with no text", index("# Drinks\n\n- [](tea.md)\n")),
    invalid("OKF-2", "link never closed", index("# Drinks\n\n- [Tea](tea.md\n")),
    invalid("OKF-2", "link with no target before a bracket", index("# Drinks\n\n- [Tea]() (hot)\n")),
    invalid("OKF-2", "link in a quotation", index("# Drinks\n\n> [Tea](tea.md)\n")),
    invalid("OKF-2", "no space before the link", index("# Drinks\n\n-[Tea](tea.md)\n")),
    valid("OKF-3", "same date twice", log(LOG.replace("01-02", "01-01"))),
    valid("OKF-3", "prose and subheadings in a log", log(LOG.replace("- Added", "Busy day.\n\n### Pages\n\n- Added"))),
    invalid("OKF-3", "nested log with no date", log("# Log\n\n- Started.\n", "hot/")),
    invalid("OKF-3", "date in another form", log("# Log\n\n## 2026-1-1\n\n- Started.\n")),
    invalid("OKF-3", "date followed by a title", log("# Log\n\n## 2026-01-01 First day\n\n- Started.\n")),
    invalid("OKF-3", "impossible date", log(LOG.replace("01-02", "02-30"))),
    invalid("OKF-3", "oldest date first", log(LOG.replace("2026-01-02", "2025-12-31"))),
    invalid("OKF-3", "first date with no bullet", log(LOG.replace("- Added", "Added"))),
    invalid("OKF-3", "last date with no bullet", log(LOG.replace("* Started", "Started"))),
    invalid("OKF-3", "quotation in place of a bullet", log(LOG.replace("* Started", "> Started"))),
    invalid("OKF-3", "emphasis in place of a bullet", log(LOG.replace("* Started.", "*Started.*"))),
    invalid("OKF-3", "bullet with no text", log(LOG.replace("* Started.", "*  "))),
    valid("OKF-3", "date with trailing white space", log("# Log\n\n## 2026-01-01 \t\n\n- Started.\n")),
    invalid("OKF-3", "date in a third-level heading", log("# Log\n\n### 2026-01-01\n\n- Started.\n")),
    valid("OKF-3", "first day of the year 1", log(LOG.replace("2026-01-01", "0001-01-01"))),
    invalid("OKF-3", "year zero", log(LOG.replace("2026-01-01", "0000-01-01"))),
    *(
        valid("OKF-3", f"heading with {name} is free text", log(f"{LOG}\n## {heading}\n"))
        for name, heading in NOT_DATES.items()
    ),
    valid("OKF-4", "root index with a version", index(VERSIONED + INDEX)),
    invalid("OKF-4", "root index with another key", index(VERSIONED.replace("okf", "title: Drinks\nokf") + INDEX)),
    invalid("OKF-4", "index written as a document", index(page(document_id=DOCUMENT_2, body=INDEX))),
    invalid("OKF-4", "nested index with a version", index(VERSIONED + INDEX, "hot/")),
    invalid("OKF-4", "log with frontmatter", log(VERSIONED + LOG)),
    valid("OKF-4", "root index with empty frontmatter", index("---\n---\n" + INDEX)),
    valid("OKF-4", "root index with a version of any type", index("---\nokf_version: [1]\n---\n" + INDEX)),
    invalid("OKF-4", "nested index with empty frontmatter", index("---\n---\n" + INDEX, "hot/")),
    invalid("OKF-4", "root index with frontmatter never closed", index("---\n" + INDEX)),
    invalid("OKF-4", "root index with a list as frontmatter", index("---\n- okf_version\n---\n" + INDEX)),
    invalid("OKF-4 OKF-1", "heading only as a comment in frontmatter", index("---\n# Drinks\n---\n- [Tea](tea.md)\n")),
]
