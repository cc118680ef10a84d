"""What may ship: everything in a Release is derived from pages that are in it now, or the build stops.

The plan already leaves out what belongs to a page that is gone. These checks find what it cannot mend:

- `ignored`: a page would come in because the rule that kept it out was not consulted.
- `derived`: structure, vectors, messages or includes still hold text that a page has lost.
- `carried`: this workspace lacks what the last Release took from another, or holds what it dropped.
"""

from dataclasses import replace

from octx.authoring.plan import Plan
from octx.authoring.request import Request
from octx.authoring.shipping import carried, derived, ignored
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.format.paths import STRUCTURED
from octx.format.report import Findings


def check_what_ships(plan: Plan, request: Request, workspace: Workspace, before: State, found: Findings) -> Plan:
    """Report each breach to `found`, and return the plan with what the next build's checks must know of this one."""
    source = plan.gathered.source
    if source:
        found.extend(ignored.unguarded_pages(source, before))

    if not request.keep_structure:
        found.extend(derived.stale_structure(plan, request, workspace, before))
    found.extend(derived.stale_conversations(plan, workspace, before))
    found.extend(derived.stale_includes(plan))

    found.extend(carried.lost_hand_edits(plan, request, workspace, before))
    found.extend(carried.lost_extension_files(plan, request, workspace, before))
    found.extend(carried.leftovers(plan, workspace, before))

    left_out = ignored.record(source, before) if source else before.ignored
    quoting = derived.quoting_fields(workspace, plan.page) if STRUCTURED in plan.capabilities else before.quoting_fields
    return replace(plan, state=replace(plan.state, ignored=left_out, quoting_fields=sorted(quoting)))
