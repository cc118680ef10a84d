"""Hand-written skills, for tests to vary."""

import os
import tarfile


def write_skill(parent, name, text="Follow these steps.", *, description="Do a thing. Use when asked.", files=None):
    """Write `parent/name/`, and return it. A file whose name ends in .sh is executable."""
    main = f"---\nname: {name}\ndescription: {description}\n---\n\n{text}\n"
    for path, content in ({"SKILL.md": main} | (files or {})).items():
        file = parent / name / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.endswith(".sh"):
            file.chmod(0o755)
    return parent / name


def tree(folder):
    """The bytes of each file below `folder`, and whether it is executable."""
    return {
        path.relative_to(folder).as_posix(): (path.read_bytes(), _is_executable(path))
        for path in folder.rglob("*")
        if path.is_file()
    }


def _is_executable(path):
    if os.name == "nt":
        return path.read_bytes().startswith(b"#!")
    return os.access(path, os.X_OK)


def real_skills(shared, folder):
    """Unpack six public skills, and return the folder that holds them."""
    with tarfile.open(shared / "data/skills.tar.xz") as archive:
        archive.extractall(folder)
    return folder / "skills"
