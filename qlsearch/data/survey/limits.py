"""How large a survey may be."""

from qlsearch.errors import InputError

LIMITS = {
    "files": 5_000,
    "unpacked bytes": 2_000_000_000,  # of one file, or of one archive
    "rows": 20_000_000,  # of one file
    "columns": 20_000,
    "access points": 20_000,
    "cells": 1_000_000_000,  # of one file, and scans times access points over all files
    "characters in a name": 200,
}


def check_limit(what: str, count: int, where: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{where} is over the limit of {LIMITS[what]:,} {what}. Remove what the search doesn't need.")
