"""Read the skills of a Package: a packed folder of them, or a published carrier.

Validation does not look inside an extension, so everything read here is checked here.
"""

from collections.abc import Iterable

from octx import OctxPackage
from octx_sag.errors import Refused
from octx_sag.knowledge.base import load_json, repeats
from octx_sag.knowledge.carrier_files import as_skill, check_entries, check_frontmatter, check_loadable, main_path
from octx_sag.knowledge.carriers import CarrierFile, FileEntry
from octx_sag.knowledge.extension import CARRIER_PATH, FILES_FOLDER, CarrierRecord
from octx_sag.knowledge.skill_extension import INDEX_PATH, SkillIndex, file_path
from octx_sag.knowledge.skill_files import MAX_BYTES, MAX_FILES, Skill, SkillFile, unsafe_reason

_MAX_INDEX_BYTES = 16 * 2**20


def read_skills(package: OctxPackage) -> list[Skill]:
    """The skills of an open Package, with safe names and paths. There may be none.

    Raises:
        Refused: The extension is damaged, unsafe or over the limits.
    """
    if INDEX_PATH in package.files:
        return _packed_skills(package)
    if CARRIER_PATH in package.files and (carrier := read_carrier(package)).kind == "skill":
        return [as_skill(carrier.name, read_files(package, carrier))]
    return []


def read_carrier(package: OctxPackage) -> CarrierRecord:
    """`carrier.json`, with a safe name and safe paths."""
    if CARRIER_PATH not in package.files:
        what = "holds packed skills, which a project writes to disk" if INDEX_PATH in package.files else ""
        name = package.manifest["asset"]["name"]
        raise Refused(f"{name!r} is not a published carrier: it {what or f'has no {CARRIER_PATH}'}.")
    data = _read(package, CARRIER_PATH, _MAX_INDEX_BYTES)
    carrier = CarrierRecord.parse(load_json(data, CARRIER_PATH), CARRIER_PATH)
    check_entries(carrier.kind, carrier.name, carrier.files)
    return carrier


def read_files(package: OctxPackage, carrier: CarrierRecord) -> list[CarrierFile]:
    """The carrier's files, checked against their digests and against the format of their kind."""
    files = []
    for entry in carrier.files:
        path = f"{FILES_FOLDER}/{entry.path}"
        files.append(CarrierFile(path=entry.path, data=_read(package, path, entry.size), executable=entry.executable))
        if files[-1].entry() != FileEntry(**dict(entry)):
            raise Refused(f"{path} does not match its digest in carrier.json.", path=path)
        if entry.path != main_path(carrier.kind, carrier.name):
            continue
        if carrier.kind == "skill":
            check_loadable(carrier.name, files[-1])
        else:
            check_frontmatter(carrier.kind, carrier.name, files[-1])
    return files


def clashing_paths(paths: Iterable[str]) -> list[str]:
    """The files and folders that a disk which ignores case would merge with another."""
    paths = list(paths)
    folders = {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}
    names = [*sorted(folders), *paths]
    return [names[index] for index, _ in repeats(name.casefold() for name in names)]


def _packed_skills(package: OctxPackage) -> list[Skill]:
    index = SkillIndex.parse(load_json(_read(package, INDEX_PATH, _MAX_INDEX_BYTES), INDEX_PATH), INDEX_PATH)
    _check_names(index)
    skills, room = [], MAX_BYTES
    for record in index.skills:
        files = {}
        for entry in record.files:
            files[entry.path] = SkillFile(_read(package, file_path(record.name, entry.path), room), entry.executable)
            room -= len(files[entry.path].data)
        skills.append(Skill(record.name, files))
        if skills[-1].main not in files:
            raise Refused(f"{INDEX_PATH}: the skill {record.name!r} has no SKILL.md.", path=INDEX_PATH)
    return skills


def _check_names(index: SkillIndex) -> None:
    paths = [f"{record.name}/{entry.path}" for record in index.skills for entry in record.files]
    if len(paths) > MAX_FILES:
        raise Refused(f"{INDEX_PATH} lists over {MAX_FILES} files.", code="OCTX_SAG_TOO_LARGE", path=INDEX_PATH)
    names = [record.name for record in index.skills]
    problems = [f"{name!r} is not the name of one folder" for name in names if "/" in name]
    problems += [f"{path!r} {reason}" for path in paths if (reason := unsafe_reason(path))]
    if not problems:
        problems = [
            f"{path!r} is there twice, if case is ignored" for path in clashing_paths(names) + clashing_paths(paths)
        ]
    if problems:
        raise Refused(f"{INDEX_PATH}: {problems[0]}.", path=INDEX_PATH)


def _read(package: OctxPackage, path: str, limit: int) -> bytes:
    try:
        with package.open_payload(path) as stream:
            data: bytes = stream.read(limit + 1)
    except KeyError:
        raise Refused(f"The Package has no {path}.", path=path) from None
    if len(data) > limit:
        raise Refused(f"{path} is larger than the {limit} bytes that it may have.", path=path)
    return data
