"""Move a project from one set of Releases to another, all at once.

Each Release is first installed and indexed for a stand-in project that nothing searches. One transaction then hands
its pins to the real one. So a reader sees all the old Releases or all the new, and a kill loses no work: the next run
finds the Installations there.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import OperationalError

import octx
from octx_sag.errors import Refused
from octx_sag.indexing.enriching import Models, enrich
from octx_sag.installation import removal
from octx_sag.installation.fetching import Fetching, keep, take_cached, take_fetched
from octx_sag.installation.install import fill
from octx_sag.installation.intake import Intake
from octx_sag.installation.plan import Plan, signer_change
from octx_sag.projects.files import Locked, Project, read_project, write_project
from octx_sag.projects.finding import LOCK_FILE, no_project
from octx_sag.projects.results import Options, ProjectResult
from octx_sag.projects.syncing import can_index_more, outcomes, pin_for, seen_by, skill_sources, verified
from octx_sag.search.preparing import prepare_search
from octx_sag.skills.folders import apply_skills, plan_skills
from octx_sag.storage import installations, locks, packages, pins
from octx_sag.storage.home import Home, project_key
from octx_sag.storage.reserve import set_reserve_aside


@dataclass(frozen=True)
class Change:
    """One command's work on a project, while it holds the project's lock.

    Attributes:
        stand_in: Sees the Installations that the project is about to have.
        before: The project's files as the command found them.
    """

    home: Home
    stand_in: Home
    options: Options
    before: Project
    notes: list[str] = field(default_factory=list)

    def fetching(self, project: Project, name: str) -> Fetching:
        """How one of the project's Packages is read and judged."""
        signers = project.dependencies[name].signers
        return Fetching(None, signers and project.path_of(signers), self.options.limits, self.options.progress)

    @contextmanager
    def take_locked(self, project: Project, name: str, how: Fetching) -> Iterator[Intake]:
        """Take in the Release that the lock names: from the home if it is there, else from its source."""
        locked, location = project.locked[name], project.path_of(project.dependencies[name].source)
        release = octx.Release(locked.asset_id, name, locked.version, locked.package_digest)
        self._check_still_listed(name, locked, how)
        with take_cached(self.home, release, how) as cached:
            if cached and locked.signer in (None, cached.candidate.signer):
                yield cached
                return
        if self.options.offline and octx.is_remote(location):
            raise Refused(
                f"This home has no copy of {name} {locked.version} that passes the project's checks, and --offline "
                f"forbids fetching it from {locked.source}.",
                code="OCTX_SAG_NOT_CACHED",
            )
        with how.open(location) as source, ExitStack() as stack:
            try:
                intake = stack.enter_context(take_fetched(source, release, how))
            except octx.ReleaseNotFoundError as error:
                message = f"{LOCK_FILE} pins {name} {locked.version}, which its source has dropped: {error}"
                raise Refused(message, code=error.code) from None
            signer = intake.candidate.signer
            if locked.signer not in (None, signer):
                found = f"is signed by {signer}" if signer else "is not signed"
                raise Refused(
                    f"{LOCK_FILE} says that {locked.signer} signed {name} {locked.version}, but at {locked.source} it "
                    f"{found}. Nothing changed. If its publisher has changed keys, run `octx-sag update`.",
                    code="OCTX_SIGNATURE_INVALID",
                )
            yield intake

    def _check_still_listed(self, name: str, locked: Locked, how: Fetching) -> None:
        """If the locked signer has been taken off the list, say so at once: no download could mend that."""
        signature = Path(f"{packages.kept_path(self.home, locked.package_digest)}.sig")
        try:
            kept_signer = octx.verify_signature(locked.package_digest, signature).fingerprint if how.signers else None
        except octx.SignatureError:  # none is kept, so the download is judged
            return
        if kept_signer and kept_signer == locked.signer:
            try:
                octx.verify_signature(locked.package_digest, signature, signers=how.signers)
            except octx.SignatureError as error:
                raise Refused(
                    f"{name} {locked.version} is signed by {locked.signer}, which {how.signers} does not allow. "
                    "Run `octx-sag update` for a Release that a listed key has signed, or `remove` it.",
                    code=error.code,
                ) from None

    def expected_signer(self, intake: Intake) -> str | None:
        """The key that this home knows the Asset by. None for a Release that it has accepted before."""
        release = intake.release()
        with self.home.read() as db:
            if installations.kept_as(db, release.package_digest):
                return None
            return installations.remembered_signer(db, release.asset_id)

    def prepare(self, project: Project, name: str, intake: Intake, *, is_chosen: bool) -> None:
        """Keep a verified Release and index its text, unless another project has, and pin it for the stand-in.

        Args:
            is_chosen: Whether the user chose the Release or confirmed its signer, who then replaces the remembered
                one. The files of a cloned repository must not change whom the rest of the home trusts.
        """
        release = intake.release()
        with packages.changing_packages(self.home) as staging:
            removal.purge(self.home)
            keep(self.home, intake, staging)
            with self.home.write() as db:
                is_new = not installations.kept_as(db, release.package_digest)
                replaces_signer = is_new and is_chosen
                if release.signer and (replaces_signer or not installations.remembered_signer(db, release.asset_id)):
                    installations.remember_signer(db, release.asset_id, release.signer)
                shared = installations.shared_for(db, release.package_digest)
                key = shared.key if shared else installations.add(db, release, "pinned")
                if not shared or shared.role == "cached":
                    installations.set_role(db, key, "pinned")
                    installations.switch(db, key, release, "installed", ())
                    fill(db, key, intake.package, release, None)
                pins.add_pin(db, project_key(self.stand_in.project), pin_for(project, name, key))
            set_reserve_aside(self.home)
        self.notes.extend(intake.notes)

    def commit(
        self, after: Project, *, earlier: Mapping[str, Path | None] | None = None, granted: Sequence[str] = ()
    ) -> ProjectResult:
        """Make the project `after`: its files, its Installations and its skill folders.

        Args:
            earlier: For each Package that the command moves, the file of the Release that it had, if that is known.
            granted: The skill folders that the user named in this command.
        """
        after.check_lock()
        self._prepare_the_rest(after)
        coming = seen_by(self.stand_in)
        sources = skill_sources(self.home, after, coming, earlier or {})
        skills = plan_skills(self.home.path, after.root, sources, granted=granted)
        unfinished = [each for each in coming.values() if can_index_more([each], self.options)]
        if unfinished:
            models = Models.configured(embed=self.options.embed)
            for installation in unfinished:
                for note in enrich(self.stand_in, installation.asset_id, models):
                    self.notes.append(f"{installation.name}: {note}")

        # The files go first. If the process dies between, `sync` makes the switch.
        old = seen_by(self.home)
        write_project(after, self.before)
        with self.home.write() as db:
            pins.replace_pins(db, project_key(after.root), pins.pins_of(db, project_key(self.stand_in.project)))
        return ProjectResult(str(after.root), outcomes(old, seen_by(self.home)), apply_skills(skills), self.notes)

    def drop(self, name: str) -> ProjectResult:
        """Take one Package out of the project. The others stay as they are, so that no source is needed."""
        before = self.before
        dependencies = {key: each for key, each in before.dependencies.items() if key != name}
        after = Project(before.root, dependencies, {key: each for key, each in before.locked.items() if key != name})
        old = seen_by(self.home)
        staying = {key: each for key, each in old.items() if key != name}
        skills = plan_skills(self.home.path, after.root, skill_sources(self.home, after, staying, {}))
        write_project(after, before)
        with self.home.write() as db:
            project = project_key(after.root)
            pins.replace_pins(db, project, [pin for pin in pins.pins_of(db, project) if pin.name != name])
        return ProjectResult(str(after.root), outcomes(old, staying), apply_skills(skills))

    def _prepare_the_rest(self, project: Project) -> None:
        """Give the stand-in a pin for each locked Release, and no other."""
        good = verified(self.home, project) | verified(self.stand_in, project)
        with self.home.write() as db:
            pins.replace_pins(db, project_key(self.stand_in.project), good.values())
        for name in project.locked:
            if name in good:
                continue
            with self.take_locked(project, name, self.fetching(project, name)) as intake:
                candidate = intake.candidate
                if reason := signer_change(candidate, self.expected_signer(intake)):
                    Plan("installed", candidate, None, {"signer": reason}).require(self.options.confirm)
                self.prepare(project, name, intake, is_chosen=reason is not None)


@contextmanager
def changing(home: Home, options: Options, *, may_be_new: bool = False) -> Iterator[Change]:
    """Be the only command to change `home.project`. Unless the block commits, the project stays as it is."""
    if not home.project:
        raise no_project(None)
    Models.configured(embed=False)  # a bad setting must change nothing
    # No project can have the stand-in's path, since it is a file's.
    with Home(home.path, project=home.project / LOCK_FILE) as stand_in, ExitStack() as stack:
        lock = locks.project_lock(project_key(stand_in.project))
        stack.enter_context(locks.locked(home, lock, "Waiting for another command in this project."))
        before = read_project(home.project, may_be_new=may_be_new)
        stack.callback(_let_go, home, stand_in)
        yield Change(home, stand_in, options, before)
    prepare_search(home)


def _let_go(home: Home, stand_in: Home) -> None:
    # What serves is settled by now. If the disk is full, the next command does this.
    with suppress(OperationalError), home.write() as db:
        pins.replace_pins(db, project_key(stand_in.project), [])
        removal.cache_unpinned(db)
