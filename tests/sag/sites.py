"""Install a folder of pages, packed as an author packs one."""

import octx
from octx_sag.installation.install import import_octx


def install_site(home, folder, pages, name="handbook", **options):
    for path, text in pages.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / name / path).write_bytes(text.encode())
    output = folder / f"{name}.octx"
    import_octx(
        home, octx.create_octx(folder / f"{name}-ws", source=folder / name, name=name, output=output, **options).output
    )
