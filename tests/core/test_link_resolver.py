"""Links lead to the page, section, image and address that a reader of the site would reach."""

import pytest

from octx.links import FileFinder, LinkResolver, Target, author_path, find_links, outline

PAGES = {
    "index.page.md": "# Home\n",
    "guide/index.page.md": "# Guide\n",
    "guide/setup.md": "---\na: b\n---\n# Set up\n## Linux\n### Notes\n## C++ & Café { #cpp }\n### Notes\nx ^block\n",
    "guide/02-usage.md": "# Usage\n",
    "api/_index.md": "# API\n",
    "api/IsServer.md": "---\naliases: [/old/server, The Server]\n---\n`port`\n: A number.\n\n<a id='raw'></a>\n",
    "api/StoreApi.md": "---\nid: store\n---\n",
    "_docs/static_files.md": "---\npermalink: /docs/static-files/\n---\n",
    "_docs/themes.md": "",
    "_posts/2020-01-02-hello.md": "",
    "notes/My Note.md": "# Top\n",
    "tools/README.md": "",
    "plain/a.md": "",
}


def resolver(pages=PAGES, **options):
    files = {f"knowledge/{name}": text.encode() for name, text in pages.items()}
    return LinkResolver(files, files.__getitem__, **options)


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("02-usage.md", "guide/02-usage.md"),
        ("./02-usage.html?x=1", "guide/02-usage.md"),
        ("02-usage.mdx", "guide/02-usage.md"),
        ("usage", "guide/02-usage.md"),
        ("../02-usage/", "guide/02-usage.md"),
        ("index.md", "guide/index.page.md"),
        ("./", "guide/index.page.md"),
        ("/", "index.page.md"),
        ("/guide/", "guide/index.page.md"),
        ("/docs/guide/setup", "guide/setup.md"),
        ("../tools/index.html", "tools/README.md"),
        ("@/api/_index.md", "api/_index.md"),
        ("api/IsServer.md", "api/IsServer.md"),
        ("/api/isserver/", "api/IsServer.md"),
        ("/old/server/", "api/IsServer.md"),
        ("/api/store", "api/StoreApi.md"),
        ("../notes/My%20Note.md", "notes/My Note.md"),
        ("/docs/themes/", "_docs/themes.md"),
        ("/news/2020/01/02/hello/", "_posts/2020-01-02-hello.md"),
        ("{{ '/docs/static-files/' | relative_url }}", "_docs/static_files.md"),
        ("{{ site.baseurl }}{% link _docs/themes.md %}", "_docs/themes.md"),
        ("{% post_url 2020-01-02-hello %}", "_posts/2020-01-02-hello.md"),
        ('{{< relref "IsServer.md" >}}', "api/IsServer.md"),
        ("[[my note|a label]]", "notes/My Note.md"),
        ("[[The Server]]", "api/IsServer.md"),
        ("[[index]]", "guide/index.page.md"),
    ],
)
def test_a_link_finds_its_page(target, name):
    assert resolver().resolve("knowledge/guide/setup.md", target) == Target(f"knowledge/{name}")


@pytest.mark.parametrize("target", ["IsServer.md", "/v2/guide/setup", "../../guide/setup.md", "[[Note]]", "/themes/"])
def test_a_page_with_a_like_name_is_not_taken(target):
    assert resolver().resolve("knowledge/guide/setup.md", target) is None
    assert resolver().is_dead("knowledge/guide/setup.md", target)


@pytest.mark.parametrize("target", ["https://a.example/guide/", "mailto:a@b", "{{ page.x }}", "#nowhere", "/plain/"])
def test_what_may_work_on_the_site_is_not_dead(target):
    assert not resolver().is_dead("knowledge/guide/setup.md", target)


def test_a_route_that_two_pages_claim_leads_to_neither():
    claim = "---\npermalink: /x/\n---\n"
    assert resolver({"a.md": claim, "b.md": claim}).resolve("knowledge/a.md", "/x/") is None


def test_no_page_is_read_for_a_link_that_names_its_file():
    links = LinkResolver(["a.md", "b.md"], lambda name: pytest.fail(f"read {name}"), root="")
    assert links.find_page("a.md", "b.md#top") == "b.md"


@pytest.mark.parametrize(
    ("target", "anchor", "line"),
    [
        ("#linux", "linux", 5),
        ("#notes", "notes", 6),
        ("#notes-1", "notes-1", 8),
        ("#notes_1", "notes-1", 8),
        ("#cpp", "cpp", 7),
        ("#c-cafe", "cpp", 7),
        ("[[setup#Set up]]", "set-up", 4),
        ("[[#C++ & Café#Notes]]", "notes-1", 8),
        ("[[#^block]]", "notes-1", 9),
        ("/api/isserver/#port", None, 4),
        ("/api/isserver/#raw", None, 7),
        ("#missing", None, None),
    ],
)
def test_a_fragment_finds_its_section(target, anchor, line):
    assert resolver().resolve("knowledge/guide/setup.md", target)[1:] == (anchor, line)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_outline_gives_each_section_its_lines(line_end):
    page = "\ufeff# 安装\n```\n# code\n```\nUse `a_b`\n---\n### Deep {/* #d */}\n## Last\ntext".replace("\n", line_end)
    assert outline(page.encode()) == [
        (1, "安装", "安装", 1, 9),
        (2, "Use a_b", "use-a_b", 5, 7),
        (3, "Deep", "d", 7, 7),
        (2, "Last", "last", 8, 9),
    ]


def test_links_are_found_in_each_generators_syntax_but_not_in_code():
    body = (
        b"[a]({{ '/a/' | relative_url }}#x) ![b](b.png =10x20) [[c#d|e]] ![[f.svg#icon|40]] `[g](g)` [[toc]]\n\n"
        b"{{< code-toggle >}}\n[[menus]]\n{{< /code-toggle >}}\n\n!!! note\n\n    <img src='h.png'>\n\n[i]: i.md\n"
    )
    targets = [link.target for link in find_links(body)]
    assert targets == ["{{ '/a/' | relative_url }}#x", "b.png =10x20", "c#d", "f.svg#icon", "h.png", "i.md"]


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("a.png?raw=true#dark", "guide/a.png"),
        ("a.png =100x", "guide/a.png"),
        ("../a.png", "guide/a.png"),
        ("![[Icon.svg#icon|40]]", "files/icons/icon.svg"),
        ("![[icons/icon.svg]]", "files/icons/icon.svg"),
        ("/img/b.png", "static/img/b.png"),
        ("@site/static/img/b.png", "static/img/b.png"),
        ("/c.png", "../public/c.png"),
        ("icon.svg", None),
        ("https://a.example/a.png", None),
    ],
)
def test_an_image_finds_its_file(target, name):
    files = FileFinder(["guide/a.png", "files/icons/icon.svg", "static/img/b.png", "../public/c.png"])
    assert files.find("guide/setup.md", target) == name


@pytest.mark.parametrize(
    ("site_url", "pages", "address"),
    [
        ("https://x.example/docs", {"a/b c.md": ""}, "https://x.example/docs/a/b%20c/#top"),
        ("https://x.example/", {"a/index.page.md": ""}, "https://x.example/a/#top"),
        ("https://x.example/", {"a.md": "", "SUMMARY.md": "[a](a.md)"}, "https://x.example/a.html#top"),
        ("https://x.example/", {"a.md": "", "b.md": "[a](/a)"}, "https://x.example/a#top"),
        ("https://x.example/", {"Ab.md": "", "_index.md": ""}, "https://x.example/ab/#top"),
        ("https://x.example/d/", {"a.md": "---\npermalink: /d/z/\n---\n"}, "https://x.example/d/z/#top"),
        ("https://x.example/", {"a.md": "---\nurl: //evil.example/\n---\n"}, "https://x.example/evil.example/#top"),
        ("https://x.example/{path}.html", {"a.md": ""}, "https://x.example/a.html#top"),
        ("https://x.example/r/blob/main", {"index.page.md": ""}, "https://x.example/r/blob/main/index.md#top"),
    ],
)
def test_a_page_has_its_address_on_the_site(site_url, pages, address):
    links, path = resolver(pages, site_url=site_url), f"knowledge/{next(iter(pages))}"
    assert links.address(path, "top") == address
    assert links.find_page(path, address) == path


def test_a_renamed_page_has_the_path_that_its_author_knows():
    assert author_path("knowledge/a/index.page.md") == "a/index.md"
    assert author_path("knowledge/a/home.page.md") == "a/home.page.md"
