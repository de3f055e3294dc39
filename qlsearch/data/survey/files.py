"""Finds the files that a path, a folder, a glob or an archive stands for."""

import glob
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath

from qlsearch.data.survey.limits import LIMITS, check_limit
from qlsearch.data.survey.names import natural_order
from qlsearch.errors import InputError
from qlsearch.runtime.names import tidy

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet")
_CLUTTER = re.compile(r"\.|~\$|__MACOSX|readme|licen[cs]e", re.I)
_FILES_THAT_SHOW_THE_KIND = 200


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None  # within the zip archive at `path`

    @property
    def full_path(self) -> PurePath:
        return self.path / self.member.lstrip("/") if self.member else self.path

    @property
    def name(self) -> str:
        return tidy(self.full_path.name)

    @property
    def suffix(self) -> str:
        return _suffix(self.full_path)

    def read(self) -> bytes:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:
                data = archive.read(self.member)
        else:
            check_limit("unpacked bytes", self.path.stat().st_size, self.name)
            data = self.path.read_bytes()
        if self.full_path.suffix.lower() == ".gz":
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIMITS["unpacked bytes"] + 1)
            check_limit("unpacked bytes", len(data), self.name)
        return data


def find_files(source: str) -> list[File]:
    files = [file for path in _paths(source) for file in _tables_at(path)]
    if not files:
        raise InputError(
            f"Found no table at {source}. Expected a file, a folder or a glob that exists; check the path."
        )
    return files


def holds_tables(source: str) -> bool:
    """Judged by names alone. A folder of images with a table beside them doesn't count."""
    paths = _paths(source) or [Path(source)]
    names = islice((name for path in paths for name in _names_at(path)), _FILES_THAT_SHOW_THE_KIND)
    suffixes = [_suffix(name) for name in names if not _is_clutter(name)]
    tables = sum(suffix in _TABLE_SUFFIXES for suffix in suffixes)
    return tables > 0 and 2 * tables >= len(suffixes)


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()), name)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError(f"{name} is locked with a password. Unpack it first.")


def _paths(source: str) -> list[Path]:
    path = Path(source).expanduser()
    if path.exists():
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path), recursive=True), key=natural_order)]  # noqa: PTH207


def _names_at(path: Path) -> Iterator[PurePath]:
    if path.is_dir():
        yield from (found.relative_to(path) for found in path.rglob("*") if found.is_file())
    elif _suffix(path) == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from (PurePath(name) for name in archive.namelist() if not name.endswith("/"))
    else:
        yield PurePath(path.name)


def _tables_at(path: Path) -> list[File]:
    if path.is_dir():
        return [File(path / name) for name in _choose_tables(path, [name.as_posix() for name in _names_at(path)])]
    if _suffix(path) != ".zip":
        return [File(path)]
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, path.name)
            return [File(path, name) for name in _choose_tables(path, archive.namelist())]
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} can't be opened: {error}. Expected a zip archive; copy it again.") from error


def _choose_tables(container: Path, names: list[str]) -> list[str]:
    tables = [name for name in names if _suffix(PurePath(name)) in _TABLE_SUFFIXES and not _is_clutter(PurePath(name))]
    training = [name for name in tables if re.search("train", name, re.I) and not _is_for_testing(name)]
    testing = [name for name in tables if _is_for_testing(name) and not re.search("train", name, re.I)]
    if training and testing:
        raise InputError(
            f"{container} holds both training and test files, such as {training[0]!r} and {testing[0]!r}. Give them"
            " apart, with --data and --test (unpack an archive first), or name them all with a glob to merge them."
        )
    return sorted(tables, key=natural_order)


def _is_for_testing(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])(test|valid)", name, re.I))


def _is_clutter(name: PurePath) -> bool:
    return any(_CLUTTER.match(part) for part in name.parts)


def _suffix(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix
