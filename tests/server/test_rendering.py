"""Markdown of each generator, as the tree that the Studio's reader builds."""

import pytest

from octx_sag.server.reading.rendering import render
from octx_sag.server.reading.sanitising import sanitised


def sketch(tree):
    """The tree in brief: `tag.class(children)`."""
    parts = []
    for node in tree:
        if isinstance(node, str):
            parts.append(node.strip("\n"))
        elif node[0] != "p" or node[2]:
            parts.append(f"{'.'.join([node[0], *node[1].get('class', '').split()])}({sketch(node[2])})")
    return "".join(parts)


@pytest.mark.parametrize(
    "text",
    [
        ":::warning Mind\nText\n:::",
        "::: warning Mind {#id}\nText\n:::",
        ":::warning[Mind]\n\nText\n\n:::",
        '!!! warning "Mind"\n\n    Text',
        '??? warning "Mind"\n    Text',
        "/// warning | Mind\n\nText\n\n///",
        "> [!WARNING] Mind\n> Text",
        "> [!warning]- Mind\n>\n> Text",
    ],
)
def test_each_generators_admonition_looks_the_same(text):
    shown = sketch(sanitised(render(f"{text}\n\nAfter"))).replace("blockquote", "div")
    assert shown == "div.admonition.warn(p.admonition-title(Mind)p(Text))p(After)"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("## Title {#id}", "h2(Title)"),
        ("Use Vec<T> and <kbd>Esc</kbd>.", "p(Use Vec<T> and kbd(Esc).)"),
        ("import { A } from './a'\n\nText\n{: .note}", "p(Text)"),
        ("{% raw %}`{% raw %}`{% endraw %}", "p(code({% raw %}))"),
        ("{% highlight text %}\n# a\n{% endhighlight %}", "pre(code(# a))"),
        ("{{< code-toggle file=hugo >}}\n# a\n{{< /code-toggle >}}", "pre(code(# a))"),
        ('=== "Linux"\n\n    Text', "div.admonition.info(p.admonition-title(Linux)p(Text))"),
        ("```\n:::tip\n[[a]]\n```", "pre(code(:::tip\n[[a]]))"),
        ("```rust,ignore\nfn\n```", "pre(code(span.keyword(fn)))"),
        ("<div><p>\n\n    Text\n\n</p></div>\n\n    code", "div(p(Text))pre(code(code))"),
        ("From ~5 to ~6.", "p(From ~5 to ~6.)"),
    ],
)
def test_a_generators_syntax_is_read_and_examples_of_it_are_left(text, shown):
    assert sketch(sanitised(render(text))) == shown


@pytest.mark.parametrize("target", ['{{ "/a/" | relative_url }}', '{{< ref "a.md" >}}', "a.png =40x20"])
def test_a_destination_that_markdown_cannot_hold_reaches_the_resolver_as_written(target):
    ((_, _, (link,)), _) = sanitised(render(f"[text]({target})"), lambda target, is_image: {"data-page": target})
    assert link == ["a", {"data-page": target}, ["text"]]


def test_a_passage_of_code_is_cut_to_its_lines():
    assert sketch(sanitised(render("Before\n\n```\none\ntwo\nthree\n```\n\nAfter", (5, 5)))) == "pre(code(two))"


@pytest.mark.parametrize(
    "text",
    [
        '{{< warning title="Mind" >}}\nText\n{{< /warning >}}',
        '{{% alert title="Mind" color="warning" %}}\n\nText\n\n{{% /alert %}}',
        '{{< admonition warning "Mind" >}} Text {{</ admonition >}}',
        '{% hint style="warning" title="Mind" %}\nText{% endhint %}',
        '{% warning(title="Mind") %}\nText\n{% end %}',
    ],
)
def test_tags_that_wrap_a_note_look_like_an_admonition(text):
    shown = sketch(sanitised(render(f"Before\n{text}\nAfter")))
    assert shown == "p(Before)div.admonition.warn(p.admonition-title(Mind)p(Text))p(After)"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{{< new-in 0.1 >}}\nText\n{{< /new-in >}}", "div.admonition.info(p.admonition-title(New in 0.1)p(Text))"),
        (
            '{{< tabs >}}\n{{% tab "Mac" %}}\n- a\n{{% /tab %}}\n{{< /tabs >}}',
            "div(div.admonition.info(p.admonition-title(Mac)ul(li(a))))",
        ),
        ("- a\n\n  {{< tip >}}\n  b\n  {{< /tip >}}", "ul(li(p(a)div.admonition.good(p.admonition-title(Tip)p(b))))"),
        ("{% highlight text %}{% raw %}\n{{ a }}\n{% endraw %}{% endhighlight %}", "pre(code({{ a }}))"),
        ("> {{< highlight text >}}\n> a\n>   b\n> {{< /highlight >}}", "blockquote(pre(code(a\n  b)))"),
        ("{% if a %}\nText\n{% endif %}", "p({% if a %}\nText\n{% endif %})"),
        ("{{< note >}}\nText", "p({{< note >}}\nText)"),
        ("```\n{{< note >}}\na\n{{< /note >}}\n```", "pre(code({{< note >}}\na\n{{< /note >}}))"),
    ],
)
def test_only_tags_that_merely_wrap_content_are_hidden(text, shown):
    assert sketch(sanitised(render(text))) == shown
