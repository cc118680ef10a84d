"""What a feed that can be written does with a push, whether it is a folder or a registry."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from octx.delivery.releases import Listing, Release, check_push
from octx.delivery.source import Source
from octx.delivery.versions import same_version


@dataclass(frozen=True)
class LocalFile:
    """A file to push, as it was when it was checked."""

    path: Path
    size: int
    digest: str


@dataclass(frozen=True)
class Upload:
    """A checked Release with its files, by kind."""

    release: Release
    created_at: str
    files: Mapping[str, LocalFile]


class Feed(Source):
    """A source that takes pushes."""

    def publish(self, upload: Upload) -> Listing | None:
        """Add a Release, or the files that it still lacks. A file that is published is never replaced.

        Returns:
            What the feed had under this version before.

        Raises:
            PushRefusedError: The feed holds another Asset, or other content under this version.
        """
        versions, published = self.versions(), None
        taken = [version for version in versions if same_version(version, upload.release.version)]
        if taken:
            published = self._listing(taken[0])
            check_push(upload.release, published.release, self.location, same_version=True)
        elif versions:
            check_push(upload.release, self._listing(versions[-1]).release, self.location, same_version=False)

        lacking = {kind: file for kind, file in upload.files.items() if not published or kind not in published.files}
        if lacking:
            self._store(Upload(upload.release, upload.created_at, lacking), published)
        return published

    @abstractmethod
    def _store(self, upload: Upload, published: Listing | None) -> None:
        """Write the files, and only then list them."""
