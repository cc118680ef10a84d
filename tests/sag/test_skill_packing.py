"""`octx-sag skills pack`, and the checks of a skill."""

import shutil
import subprocess
from pathlib import Path

import pytest

import octx
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.hidden_text import find_hidden
from octx_sag.knowledge.skill_rules import read_instructions
from octx_sag.skills.folders import SkillSource, apply_skills, plan_skills
from octx_sag.skills.packing import SkillsRefused, pack_skills
from octx_sag.skills.reading import read_skills
from tests.sag.made_up_secrets import GITHUB_TOKEN
from tests.sag.packages import found, sag
from tests.sag.skill_builders import real_skills, tree, write_skill

SKILLS = Path("skills")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def packed_files(packed):
    with octx.open_octx(packed.output) as package:
        return {f"{s.name}/{path}": tuple(file) for s in read_skills(package) for path, file in s.files.items()}


def test_real_skills_arrive_identical_and_can_be_searched(shared, home, tmp_path):
    source = real_skills(shared, tmp_path)
    packed = pack_skills(source)
    assert len(packed.skills) == 6
    assert [(each.path, each.line) for each in packed.warnings] == [("claude-api/SKILL.md", 3)]
    wanted = SkillSource("a", "skills", packed.package_digest, ["out"], lambda: octx.open_octx(packed.output))
    apply_skills(plan_skills(home.path, tmp_path, [wanted]))
    assert tree(tmp_path / "out") == tree(source)
    import_octx(home, packed.output, embed=False)
    assert found(home, "animated GIF for Slack")[0] == "slack-gif-creator/SKILL.md"


def test_the_peer_reads_the_package(peer):
    write_skill(SKILLS, "pdf", files={"run.sh": "exit", "index.md": "No heading."})
    subprocess.run([peer, "validate", pack_skills(SKILLS).output], check=True)


def test_ci_needs_no_home_and_no_state(home, monkeypatch):
    def pack():
        return sag(home, "skills", "pack", SKILLS, "--previous", "feed", "--bump", "patch", "-o", "dist/", "--json")

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    Path("feed").mkdir()
    script = write_skill(SKILLS, "pdf", files={"run": "exit"}) / "run"
    first = pack()
    octx.push_octx(first["output"], "feed")
    assert (pack()["version"], pack()["package_digest"]) == ("1.0.0", first["package_digest"])

    script.chmod(0o755)
    write_skill(SKILLS, "new")
    second = pack()
    assert (second["version"], second["asset_id"]) == ("1.0.1", first["asset_id"])
    shutil.rmtree("dist")
    assert pack()["package_digest"] == second["package_digest"]
    assert not home.path.exists()
    assert sorted(path.name for path in Path().iterdir()) == ["dist", "feed", "skills"]
    assert "needs the previous Release" in sag(home, "skills", "pack", SKILLS, "--bump", "patch", exit_code=2)


def test_a_removed_skill_leaves_the_next_release():
    write_skill(SKILLS, "pdf")
    write_skill(SKILLS, "old", "WITHDRAWN")
    first = pack_skills(SKILLS, name="team")
    shutil.rmtree(SKILLS / "old")
    with pytest.raises(octx.ReleaseVersionError):
        pack_skills(SKILLS, previous=first.output)
    second = pack_skills(SKILLS, previous=first.output, version="2.0.0")
    assert second.output.name == "team-2.0.0.octx"
    assert second.changes == {"old/SKILL.md": "removed"}
    with octx.open_octx(second.output) as package:
        assert [path for path in package.files if "old" in path or b"WITHDRAWN" in package.read_payload(path)] == []


def test_files_keep_their_bytes_whatever_they_are():
    files = {
        "index.md": "No heading.",
        "log.md": "",
        "draft.md": "---\ndraft: true\ntype: [a]\noctx: 3\n---\n--8<-- 'run.sh'\n",
        "broken.md": "---\n: [\n",
        "latin.md": "café".encode("latin-1"),
        "wide.md": "wide".encode("utf-16"),
        "图 1.png": bytes(range(256)),
        "template/SKILL.md": "{{ name }}",
        "run.sh": "#!/bin/sh\r\n",
    }
    write_skill(SKILLS / "team", "pdf", files=files)
    assert packed_files(pack_skills(SKILLS)) == tree(SKILLS / "team")


def test_what_is_left_out_is_named():
    files = {".env": "x", "notes.private": "x", "__pycache__/a.pyc": "x", "keep.txt": "x"}
    (write_skill(SKILLS, "pdf", files=files) / "link").symlink_to("keep.txt")
    write_skill(SKILLS, "wip")
    (SKILLS / "bare").mkdir()
    (SKILLS / "bare/SKILLS.md").write_text("Misnamed.")
    (SKILLS / ".gitignore").write_text("*.private\nwip/\n")
    packed = pack_skills(SKILLS)
    assert sorted(packed_files(packed)) == ["pdf/SKILL.md", "pdf/keep.txt"]
    assert {"pdf/.env", "pdf/notes.private", "pdf/link", "wip/", "bare/SKILLS.md"} <= packed.left_out.keys()
    assert [each.path for each in packed.warnings] == ["pdf/link", "bare/"]


def test_a_name_that_windows_refuses_gets_a_warning():
    write_skill(SKILLS, "pdf", files={"aux.md": "Extra."})
    assert [each.path for each in pack_skills(SKILLS).warnings] == ["pdf/aux.md"]


def test_one_skill_takes_its_own_name_and_not_its_earlier_package(monkeypatch):
    monkeypatch.chdir(write_skill(Path(), "pdf").rename("checkout"))
    first = pack_skills(".")
    assert first.output.name == "pdf-1.0.0.octx"
    assert list(packed_files(first)) == ["pdf/SKILL.md"]
    assert first.warnings == []
    assert pack_skills(".", previous=first.output).package_digest == first.package_digest


def test_every_problem_is_named_in_one_run(home):
    write_skill(SKILLS, "a", description="")
    write_skill(SKILLS, "b", "Fine.\n\u202eesrever", files={"run.sh": f"\nTOKEN={GITHUB_TOKEN}\n"})
    write_skill(SKILLS, "Loud")
    write_skill(SKILLS / "more", "a")
    with pytest.raises(SkillsRefused) as caught:
        pack_skills(SKILLS)
    assert [each[:3] for each in caught.value.problems] == [
        ("warning", "Loud/SKILL.md", 2),
        ("error", "a/SKILL.md", 3),
        ("error", "b/SKILL.md", 7),
        ("error", "b/run.sh", 2),
        ("error", "more/a/SKILL.md", None),
    ]
    assert GITHUB_TOKEN not in sag(home, "skills", "pack", SKILLS, exit_code=1)
    assert list(Path().glob("*.octx")) == []


def test_a_folder_with_no_skill_is_refused(home):
    write_skill(Path("repository/.claude/skills"), "pdf")
    assert "Left out: .claude/ (hidden)" in sag(home, "skills", "pack", "repository", exit_code=1)
    assert "is not a folder" in sag(home, "skills", "pack", "absent", exit_code=2)


# The frontmatter of pdf/SKILL.md, and the worst of its problems.
FRONTMATTERS = [
    ("name: pdf\ndescription: Fill forms.", None),
    ("name: pdf\r\ndescription: >\r\n  Fill\r\n  forms.\r\nlicense: MIT\r", None),
    ("name: pdf\ndescription: 12\nallowed-tools: Bash Read\nmetadata:\n  version: 1.0", None),
    (f"name: pdf\ndescription: {'x' * 1024}\ncompatibility: {'x' * 500}", None),
    (f"name: pdf\ndescription: {'x' * 1025}", "warning"),
    (f"name: pdf\ndescription: x\ncompatibility: {'x' * 501}", "warning"),
    ("description: x", "warning"),
    ("name: other\ndescription: x", "warning"),
    ("name: PDF\ndescription: x", "warning"),
    ("name: p--df\ndescription: x", "warning"),
    ("name: pdf\ndescription: x\nargument-hint: '[file]'", "warning"),
    ("name: pdf\ndescription: Use when: it's a form", "warning"),
    ("name: pdf\ndescription: x\nargument-hint: [file] [page]", "warning"),
    ("name: pdf", "error"),
    ("name: pdf\ndescription: '  '", "error"),
    ("name: pdf\ndescription:\n  - a list", "error"),
    ("name: pdf\ndescription: x\ndescription: y", "error"),
    ("name: pdf\ndescription: 'open", "error"),
    ("- a list", "error"),
    ("", "error"),
]


@pytest.mark.parametrize(("frontmatter", "worst"), FRONTMATTERS)
def test_only_what_could_not_be_loaded_is_an_error(frontmatter, worst):
    problems = read_instructions("SKILL.md", f"---\n{frontmatter}\n---\nText.".encode(), "pdf").problems
    assert min((each.severity for each in problems), default=None) == worst


@pytest.mark.parametrize(("frontmatter", "worst"), FRONTMATTERS)
def test_the_reference_validator_finds_fault_with_the_same_skills(frontmatter, worst):
    validate = pytest.importorskip("skills_ref").validate
    assert bool(validate(write_skill(SKILLS, "pdf", files={"SKILL.md": f"---\n{frontmatter}\n---\n"}))) == bool(worst)


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ("a\n\U000e0049\U000e0067\nb\u202dc".encode(), [2, 3]),
        ("if admin \u2066# check\u2069".encode(), [1]),
        ("ok\ufe01\ufe02\U000e0100".encode(), [1]),
        ("\U0001f3f4\U000e0068\U000e0069\U000e007f".encode(), [1]),
        (b"\xff broken\n" + "\u202e".encode(), [2]),
        ("a\n\u202e".encode("utf-16"), [2]),
        ("\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f".encode(), []),
        (
            "\u26a0\ufe0f \U0001f469\u200d\U0001f4bb \u2067\u05e9\u05dc\u05d5\u05dd\u2069 \u0645\u06cc\u200c".encode(),
            [],
        ),
        (b"\x89PNG\0" + "\u202e".encode(), []),
    ],
)
def test_hidden_unicode_is_found_and_ordinary_text_is_not(data, lines):
    assert [place.line for place in find_hidden("file", data)] == lines
