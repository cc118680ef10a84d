"""Keeping a project's skill folders in step with its Packages."""

import json
import shutil
from pathlib import Path

import pytest

import octx
from octx_sag.errors import Refused
from octx_sag.installation.packing import scratch_workspace
from octx_sag.knowledge.skill_extension import INDEX_PATH, extension_files
from octx_sag.knowledge.skill_files import HAS_EXECUTABLE_BITS, Skill, SkillFile
from octx_sag.skills.folders import SkillSource, apply_skills, plan_skills
from octx_sag.workflows.publishing import publish_carrier
from tests.faults import broken_runs, each_fault
from tests.sag.knowledge_builders import carrier, retained
from tests.sag.skill_builders import tree, write_skill

FOLDER = ".claude/skills"
PDF = Path("project", FOLDER, "pdf")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    (tmp_path / "work/project").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")


def skill(name="pdf", text="One.", **files):
    main = f"---\nname: {name}\ndescription: Do a thing.\n---\n{text}\n"
    return Skill(name, {"SKILL.md": SkillFile(main.encode()), "scripts/run": SkillFile(b"exit", True)} | files)


def package(name, *skills, index=None):
    """Write NAME.octx with these skills, unchecked, as any publisher could."""
    files = extension_files(skills) | {"knowledge/page.md": b"# Page\n"}
    if index:
        files[INDEX_PATH] = json.dumps(index).encode()
    with scratch_workspace() as workspace:
        workspace.add(files)
        shutil.copy(workspace.build(rules="core", name=name).output, f"{name}.octx")
    return name


def source(name, folders=(FOLDER,), earlier=None):
    with octx.open_octx(f"{name}.octx") as opened:
        digest = opened.manifest["release"]["package_digest"]
    before = (lambda: octx.open_octx(f"{earlier}.octx")) if earlier else None
    return SkillSource(name, name, digest, folders, lambda: octx.open_octx(f"{name}.octx"), before)


def sync(*sources, home="home", **options):
    return apply_skills(plan_skills(Path(home), Path("project"), sources, **options))


def actions(outcome):
    return [(change.action, Path(change.folder).name) for change in outcome.changes]


def test_skills_arrive_upgrade_and_go():
    folders = (FOLDER, "other", "./other/")
    sync(source(package("one", skill(), skill("old")), folders))
    expected = {path: (file.data, file.executable and HAS_EXECUTABLE_BITS) for path, file in skill().files.items()}
    assert tree(PDF) == tree(Path("project/other/pdf")) == expected
    (PDF / "scripts/__pycache__").mkdir()
    (PDF / "scripts/__pycache__/run.pyc").write_bytes(b"")

    outcome = sync(source(package("two", skill(text="Two.", notes=SkillFile(b"New.")))))
    assert sorted(actions(outcome)) == [("removed", "old"), ("removed", "old"), ("removed", "pdf"), ("upgraded", "pdf")]
    assert "-One.\n+Two." in outcome.describe()
    assert outcome.to_list()[-1]["files"] == {"SKILL.md": "changed", "notes": "added"}
    assert [path.name for path in PDF.parent.iterdir()] == ["pdf"]

    assert actions(sync()) == [("removed", "pdf")]
    assert tree(Path("project")) == {}


def test_with_nothing_to_do_nothing_is_opened_or_written():
    wanted = source(package("one", skill()))
    sync(wanted)
    Path("one.octx").unlink()
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
    assert sync(wanted).changes == []
    assert sync(home="unused").changes == []
    assert {path: path.stat().st_mtime_ns for path in Path().rglob("*")} == before


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (lambda: (PDF / "SKILL.md").write_text("Mine."), "changed: SKILL.md"),
        (lambda: (PDF / ".env").write_text("Mine."), "added: .env"),
        (lambda: (PDF / "scripts/run").unlink(), "removed: scripts/run"),
        (lambda: (PDF / "SKILL.md").chmod(0o755), "made executable: SKILL.md"),
        (lambda: (PDF / "link").symlink_to("SKILL.md"), "added: link"),
    ],
)
def test_an_edited_folder_is_never_touched(edit, difference):
    one, two = source(package("one", skill(), skill("b"))), source(package("two", skill(text="2"), skill("b", "2")))
    sync(one)
    edit()
    edited = tree(PDF)
    for sources, is_blocked in (([one], False), ([two], True), ([], False)):
        outcome = sync(*sources)
        assert difference in outcome.describe()
        assert outcome.blocked == is_blocked
        assert tree(PDF) == edited
        assert (("upgraded", "b") in actions(outcome)) == is_blocked


def test_an_edit_made_after_the_plan_is_spared():
    sync(source(package("one", skill())))
    plan = plan_skills(Path("home"), Path("project"), [source(package("two", skill(text="Two.")))])
    (PDF / "SKILL.md").write_text("Mine.")
    assert apply_skills(plan).blocked
    assert (PDF / "SKILL.md").read_text() == "Mine."


def test_a_foreign_folder_or_a_link_is_never_touched():
    write_skill(PDF.parent, "pdf", "Mine.")
    Path("elsewhere").mkdir()
    (PDF.parent / "linked").symlink_to(Path("elsewhere").absolute())
    before = tree(PDF)
    outcome = sync(source(package("one", skill(), skill("linked"))))
    assert actions(outcome) == [("foreign", "pdf"), ("foreign", "linked")]
    assert "removed: scripts/run" in outcome.describe()
    assert sync().changes == []
    assert tree(PDF) == before
    assert list(Path("elsewhere").iterdir()) == []


def test_an_equal_folder_is_ours_only_if_the_project_pinned_it():
    package("one", skill())
    package("two", skill(text="Two."))
    sync(source("one"), home="colleague")
    assert sync(source("one"), home="author").changes == []
    assert sync(source("one", earlier="one"), home="author").changes == []
    assert sync(home="author").changes == []
    assert actions(sync(source("two", earlier="one"), home="fresh-clone")) == [("upgraded", "pdf")]
    # The colleague then pulls the committed folder with the lock, and updates.
    package("three", skill(text="Three."))
    assert actions(sync(source("three", earlier="two"), home="colleague")) == [("upgraded", "pdf")]
    assert actions(sync(home="colleague")) == [("removed", "pdf")]


def test_a_committed_folder_that_git_gave_crlf_is_in_step():
    sync(source(package("one", skill())), home="colleague")
    main = PDF / "SKILL.md"
    main.write_bytes(main.read_bytes().replace(b"\n", b"\r\n"))
    assert sync(source("one", earlier="one")).changes == []
    assert actions(sync(source(package("two", skill(text="Two."))))) == [("upgraded", "pdf")]


def test_a_published_carrier_is_a_skill_too(home):
    carrier(home, retained(home))
    publish_carrier(home, "retries", output="retries.octx")
    sync(source("retries"))
    assert "Wait longer" in Path("project", FOLDER, "retries/SKILL.md").read_text()


@pytest.mark.parametrize("twin", [skill(), skill("PDF"), skill()._replace(name="other")])
def test_two_packages_cannot_share_a_skill(twin):
    with pytest.raises(Refused, match="Both one and two have a skill called"):
        sync(source(package("one", skill())), source(package("two", twin)))
    assert tree(Path("project")) == {}


@pytest.mark.parametrize("folder", ["../out", "link", "link/deeper", "~/out", ".git", "sub/.GIT/hooks"])
def test_a_project_cannot_direct_a_write_elsewhere(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("USERPROFILE", str(Path.cwd()))
    Path("project/link").symlink_to("../out")
    with pytest.raises(Refused, match=r"outside the project|inside \.git"):
        sync(source(package("one", skill()), [folder]))
    assert list(Path().rglob("SKILL.md")) == []


def test_the_user_can_name_a_folder_outside():
    wanted = source(package("one", skill()), ["../out"])
    sync(wanted, granted=["../out"])
    shutil.rmtree("out/pdf")
    assert actions(sync(wanted)) == [("added", "pdf")]
    with pytest.raises(Refused, match="outside the project"):
        sync(wanted, home="colleague")


def test_a_link_in_place_of_the_skills_folder_directs_no_removal():
    sync(source(package("one", skill())))
    PDF.parent.rename("out")
    PDF.parent.symlink_to(Path("out").absolute())
    assert sync().changes == []
    assert Path("out/pdf/SKILL.md").exists()


def test_hidden_unicode_stops_an_upgrade():
    sync(source(package("one", skill())))
    with pytest.raises(Refused, match=r"pdf/SKILL\.md:6: hidden Unicode: a tag character, U\+E0041"):
        sync(source(package("two", skill(text="Fine.\nAlso fine.\U000e0041"))))
    assert "One." in (PDF / "SKILL.md").read_text()


@pytest.mark.parametrize(
    ("name", "paths", "cause"),
    [
        ("..", ["SKILL.md"], "leads out"),
        ("a/b", ["SKILL.md"], "one folder"),
        ("pdf", ["../../up"], "leads out"),
        ("pdf", ["/abs"], "leads out"),
        ("pdf", ["C:up"], "colon"),
        ("pdf", [".git/config"], "hidden"),
        ("pdf", ["SKILL.md", "skill.MD"], "twice"),
        ("pdf", ["scripts/run"], "has no SKILL.md"),
        ("pdf", ["absent"], "has no extensions/"),
    ],
)
def test_a_bad_index_writes_nothing(name, paths, cause):
    index = {"skills": [{"name": name, "files": [{"path": path, "executable": False} for path in paths]}]}
    with pytest.raises(Refused, match=cause):
        sync(source(package("one", skill(), index=index)))
    assert list(Path("project").iterdir()) == []


def test_a_package_without_skills_takes_no_folder():
    with pytest.raises(Refused, match="holds no skills"):
        sync(source(package("docs")))


@each_fault
def test_a_broken_upgrade_leaves_a_whole_skill_that_is_still_ours(fault, monkeypatch):
    package("two", skill(text="Two.", notes=SkillFile(b"New.")))
    sync(source(package("one", skill())))
    first = tree(PDF)
    seen = set()
    # The ledger knows folders by their absolute paths, which differ in each run.
    shutil.rmtree("home")
    shutil.rmtree("project/.claude")
    for _ in broken_runs(Path.cwd(), install_and_upgrade, fault, monkeypatch):
        seen.add(tuple(sorted(tree(PDF))))
        assert not sync(source("one")).blocked
        assert tree(PDF.parent) == {f"pdf/{path}": file for path, file in first.items()}
    assert seen == {(), ("SKILL.md", "scripts/run"), ("SKILL.md", "notes", "scripts/run")}


def install_and_upgrade():
    sync(source("one"))
    sync(source("two"))
