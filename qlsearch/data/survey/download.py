"""Public surveys that can be asked for by name."""

import hashlib
import zipfile
from pathlib import Path

from qlsearch.data.survey.files import File, check_archive
from qlsearch.errors import InputError

# UJIIndoorLoc: Torres-Sospedra et al., IPIN 2014.
ARCHIVE_URL = "https://archive.ics.uci.edu/static/public/310/ujiindoorloc.zip"
NAMED_SURVEYS = {
    "uji": ("trainingData.csv", "45ca0128bd12019c976bb4793e407c979c82995d7a5940ab7288620247905168"),
    "uji-test": ("validationData.csv", "5f90c536648cd657b2c516d20c4e0968d4003279ea6bd5d5d5322d3f1e8905c0"),
}


def download(name: str) -> File:
    import pooch

    wanted, sha256 = NAMED_SURVEYS[name]
    by_hand = f"Get {wanted} from {ARCHIVE_URL} yourself and give its path."
    # The tables are checked rather than the archive, which its host may repack. This hides pooch's advice to pin it.
    pooch.get_logger().setLevel("WARNING")
    try:
        path = Path(pooch.retrieve(ARCHIVE_URL, known_hash=None, path=pooch.os_cache("qlsearch")))
    except OSError as error:
        raise InputError(f"Couldn't download {name}: {error}. {by_hand}") from error
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, name)
            for member in archive.namelist():
                if Path(member).name == wanted and hashlib.sha256(archive.read(member)).hexdigest() == sha256:
                    return File(path, member)
    except zipfile.BadZipFile:
        pass
    path.unlink()
    raise InputError(f"The download of {name} has no {wanted} with SHA-256 {sha256}, so it was deleted. {by_hand}")
