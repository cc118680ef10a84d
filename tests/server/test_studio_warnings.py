"""A draft's warnings are in the words of its page."""

import pytest
from playwright.sync_api import expect

from tests.sag.knowledge_builders import bundle, draft_ids, proposal, retained
from tests.server.browsing import sees, visit

pytestmark = pytest.mark.browser


def test_a_warning_names_a_field_as_the_page_does(studio, home):
    item = retained(home)
    advice = proposal("update", item, expected_target_version=item.version + 1)
    form = {"type": "expression", "expression": "Break a leg", "language": "in English", "meanings": ["Good luck"]}
    (draft,) = draft_ids(home, bundle(form, resolution_proposal=advice))
    visit(studio, f"/drafts/{draft}", "Idempotence")
    expect(studio.get_by_text("BCP 47")).to_have_text(
        "Language: 'in English' is not a BCP 47 language tag, such as 'en' or 'zh-Hant'"
    )
    sees(studio, "The assistant's proposal › Version: The target is at version")
    expect(studio.get_by_role("main")).not_to_contain_text("$.")
