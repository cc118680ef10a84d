"""An Installation's links, addresses and description, and reading beside a writer."""

import time

from octx_sag import Home
from octx_sag.installation import catalog
from octx_sag.storage.sites import site_of
from octx_sag.workflows.context import get_topic_context
from octx_sag.workflows.items import item_history
from tests.sag.knowledge_builders import retained
from tests.sag.sites import install_site


def test_links_of_an_installation_follow_frontmatter_and_count_lines_after_it(home, tmp_path):
    install_site(home, tmp_path, {"a.md": "---\npermalink: /start/\n---\n# A\n\n## Step\n", "b.md": "# B\n"})
    site = site_of(home, catalog.get_installation(home, "handbook"))
    assert site.links.resolve("knowledge/b.md", "/start/#step") == ("knowledge/a.md", "step", 3)
    assert site.address("knowledge/a.md") is None


def test_a_topic_is_read_while_another_holds_the_write_lock_and_is_counted_later(home):
    item = retained(home, "Backoff", "Wait longer each time.", topic="Retries").knowledge_id
    with Home(home.path) as other, other.write():
        assert "Wait longer" in get_topic_context(home, "Retries").text
        assert item_history(home, item).reuses == 0
    deadline = time.monotonic() + 120
    while not item_history(home, item).reuses and time.monotonic() < deadline:
        time.sleep(0.02)
    assert item_history(home, item).reuses == 1
