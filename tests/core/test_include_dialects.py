"""Each generator's includes give what its readers see, and what cannot be included is reported."""

import pytest

from octx.authoring.includes.expanding import Includes
from octx.authoring.includes.sources import Unreadable

FIVE = "one\ntwo\nthree\nfour\nfive\n"
SITE = {
    "../mkdocs.yml": "site_name: x\n",
    "../five.txt": FIVE,
    "../marked.py": "a = 1\n# --8<-- [start:f]\nb = 2\n# --8<-- [start:g]\nc = 3\n# --8<-- [end:f]\nd = 4\n",
    "guide/five.txt": FIVE,
    "guide/main.rs": "// ANCHOR: all\nfn main() {\n// ANCHOR: in\n  go();\n// ANCHOR_END: in\n}\n// ANCHOR_END: all\n",
    "code/a.js": "x\n  // #region r\n  y\n  // #region inner\n  z\n  // #endregion\n  // #endregion r\nw\n",
    "parts/Basics.md": "---\ntitle: B\n---\n# Basics\n## Use\nRun it. ^run\n### Deep\n- a\n- b ^item\n## End\nBye.\n",
    "parts/table.md": "Intro\n\n| a |\n| - |\n\n^t\n",
}


class Files:
    folders_above = 1

    def __init__(self, texts):
        self.texts = {name: text.encode() if isinstance(text, str) else text for name, text in texts.items()}
        self.pages = [name for name in texts if name.endswith(".md") and not name.startswith("../")]

    def read(self, name):
        if name.rpartition("/")[2].startswith("."):
            raise Unreadable("hidden")
        return self.texts.get(name)


def expand(page, files=SITE):
    return Includes(Files(files | {"guide/page.md": page})).expand("guide/page.md", page.encode())


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('--8<-- "five.txt"\n', FIVE),
        ('--8<-- "five.txt:4"', "four\nfive"),
        ("-8<- 'five.txt::2'", "one\ntwo"),
        ('--8<-- "five.txt:1:1,-2:-1"', "one\nfour\nfive"),
        ('--8<-- "marked.py:f"', "b = 2\nc = 3"),
        (
            '=== "Tab"\n\n    ```\n    --8<-- "five.txt:2:3"\n    ```',
            '=== "Tab"\n\n    ```\n    two\n    three\n    ```',
        ),
        ("--8<--\nfive.txt:5\n; skipped.txt\n\nfive.txt::1\n--8<--\n", "five\n\none\n"),
        ('{* five.txt ln[1,3:4] hl[3] title["a b"] *}', '```txt title="a b"\none\n\n# ...\n\nthree\nfour\n```'),
        ("```\n{!> five.txt [ln:2-3] !}\n```", "```\ntwo\nthree\n```"),
        ('{% raw %}\n--8<-- "five.txt:5"\n{% endraw %}', "{% raw %}\nfive\n{% endraw %}"),
        ("It is {{#include five.txt:2}}.", "It is two."),
        ("{{#include five.txt::2}} {{ #include five.txt:5: }}", "one\ntwo five"),
        ("```rust\n{{#include main.rs:all}}\n```", "```rust\nfn main() {\n  go();\n}\n```"),
        ("```rust\n{{#rustdoc_include main.rs:in}}\n```", "```rust\n  go();\n```"),
        ("<<< @/code/a.js#r{1,2 ts:line-numbers} [A]", "```ts [A]\ny\nz\n```"),
        ("<<< ./five.txt{2}", f"```txt\n{FIVE}```"),
        ("<!--@include: ./five.txt{4,}-->", "four\nfive"),
        ("<!-- @include: @/parts/Basics.md#end -->", "Bye."),
        ("![[basics#End|label]]", "## End\nBye."),
        ("See ![[Basics#^run]]", "See Run it."),
        ("![[Basics#^item]]", "- b"),
        ("> ![[table#^t]]", "> | a |\n> | - |"),
        ("See ![[Basics#End]] too.", "See \n\n## End\nBye.\n\n too."),
        ("![[Basics]]", SITE["parts/Basics.md"].partition("B\n---\n")[2].rstrip()),
    ],
)
def test_a_directive_gives_its_content(page, expected):
    expanded = expand(page)
    assert expanded.raw.decode() == expected
    assert not expanded.missing


@pytest.mark.parametrize(
    "page",
    [
        ';--8<-- "five.txt"',
        '--8<-- "; five.txt"',
        "\\{{#include five.txt}}",
        "Write `{{#include five.txt}}` or `![[Basics]]`.",
        "````md\n```\n{{#include five.txt}}\n```\n````",
        "```md\n<!--@include: ./five.txt-->\n```",
        "```\n<<< ./five.txt\n{* five.txt *}\n![[Basics]]\n```",
        "<!--\n{{#include five.txt}}\n-->",
        "<<<<<<< HEAD",
        "![[photo.png|40]]",
        "{% raw %}\n{% include a.html %}\n{% endraw %}",
        "```liquid\n{% include a.html %}\n```",
        '{{%/* include "a.md" */%}}',
        "---\nnote: '{{#include five.txt}}'\n---\n",
    ],
)
def test_an_example_stays_as_it_is(page):
    expanded = expand(page)
    assert expanded.raw.decode() == page
    assert not expanded.missing


@pytest.mark.parametrize(
    ("directive", "cause"),
    [
        ('--8<-- "gone.txt"', "gone.txt was not found"),
        ('--8<-- ".env"', "../.env is hidden"),
        ('--8<-- "https://a.example/x.md"', "never fetched"),
        ("{{#include /etc/hostname}}", "only a relative path"),
        ("{{#include ../../../a.txt}}", "in no git repository"),
        ("{{#include five.txt:9}}", "has 5 lines"),
        ("{{#include main.rs:gone}}", "no section 'gone'"),
        ("{{#include wide.txt}}", "not UTF-8"),
        ("{{#include page.md}}", "would include itself"),
        ("<<< @/code/a.js#gone", "no region 'gone'"),
        ("![[Nothing]]", "no packed note"),
        ("![[Basics#Nothing]]", "no heading or block"),
        ('{{% include "a.md" %}}', "templates are not run"),
        ("{%- include_relative a.md -%}", "templates are not run"),
    ],
)
def test_missing_content_is_reported_at_its_line(directive, cause):
    page = f"---\na: b\n---\n\n{directive}\n"
    expanded = expand(page, SITE | {"guide/wide.txt": "text".encode("utf-16")})
    ((line, message),) = expanded.missing
    assert line == 5
    assert cause in message
    assert expanded.raw.decode() == page


@pytest.mark.parametrize(
    ("options", "file"),
    [
        ("  - pymdownx.snippets:\n      base_path: [gone, shared]", "../shared/a.txt"),
        ("  pymdownx.snippets:\n    base_path: !relative $docs_dir/inc", "../docs/inc/a.txt"),
        ("  - pymdownx.snippets:\n      base_path: !relative", "guide/a.txt"),
        ("  - x: {y: !!python/name:os.system }\n  - pymdownx.snippets: {base_path: b/a.txt}", "../b/a.txt"),
    ],
)
def test_snippets_are_found_under_the_sites_base_path(options, file):
    files = {"../mkdocs.yml": f"markdown_extensions:\n{options}\n", "../a.txt": "wrong", file: "right"}
    assert expand('--8<-- "a.txt"', files)[:2] == (b"right", [file])


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_included_lines_take_the_pages_line_ends(line_end):
    files = {"guide/a.txt": "\ufeffx\r\ny\n"}
    assert expand(f'\ufeff--8<-- "a.txt"{line_end}z', files).raw.decode() == f"\ufeffx{line_end}y{line_end}z"


def test_a_nested_include_counts_from_its_own_file_and_a_cycle_stops():
    files = {"a/a.md": "A {{#include b.md}}", "a/b.md": "B {{#include a.md}}"}
    expanded = expand("\n{{#include ../a/a.md}}", files)
    assert expanded.raw == b"\nA B {{#include a.md}}"
    assert expanded.used == ["a/a.md", "a/b.md"]
    assert expanded.missing == [(2, "{{#include a.md}} in a/b.md is not expanded: a/a.md would include itself")]


def test_each_line_is_traced_to_its_line_in_the_source():
    expanded = expand("a\n{{#include five.txt::3}}\nb\n{{#include five.txt:4:}}\nc")
    assert [expanded.source_line(line) for line in range(1, 9)] == [1, 2, 2, 2, 3, 4, 4, 5]


def test_depth_is_bounded():
    files = {f"guide/{n}.md": f"{{{{#include {n + 1}.md}}}}" for n in range(50)}
    assert "nested more than 10 deep" in expand("{{#include 0.md}}", files).missing[0].message


@pytest.mark.parametrize("leaf", ["", "x" * 100_000], ids=["many", "large"])
def test_includes_that_multiply_are_given_up(leaf):
    files = {f"guide/{n}.md": f"{{{{#include {n + 1}.md}}}}\n" * 10 for n in range(8)} | {"guide/8.md": leaf}
    expanded = expand("{{#include 0.md}}", files)
    assert expanded.raw == b"{{#include 0.md}}"
    assert "includes too much" in expanded.missing[0].message
