"""OCTX import and export for zleap-sag 0.15.0. Each function takes a started `DataEngine`.

    async with DataEngine(config) as engine:
        installed = await import_octx(engine, "handbook-1.0.0.octx")
        scope = SearchScope(data_source_ids=[installed.data_source_id])

What the engine, its database or its models raise comes out as `EngineError`.
"""

from octx_sag.engines.zleap.access import EngineError
from octx_sag.engines.zleap.catalog import DataSource, get_installation, history, list_data_sources, list_installations
from octx_sag.engines.zleap.export import export_octx
from octx_sag.engines.zleap.install import (
    InstallResult,
    import_installation,
    import_octx,
    plan_install,
    rollback,
    uninstall,
)
from octx_sag.engines.zleap.ledger import Installation

__all__ = [
    "DataSource",
    "EngineError",
    "InstallResult",
    "Installation",
    "export_octx",
    "get_installation",
    "history",
    "import_installation",
    "import_octx",
    "list_data_sources",
    "list_installations",
    "plan_install",
    "rollback",
    "uninstall",
]
