"""Artifacts in S3, or a store with its protocol. Credentials and the endpoint come from boto3's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from qlsearch.errors import QlsearchError
from qlsearch.files import written_atomically


class BucketError(QlsearchError):
    pass


@dataclass(frozen=True)
class Bucket:
    url: str  # s3://BUCKET/PREFIX

    def upload(self, path: Path, name: str) -> bool:
        """False if the object is there already."""
        with self._client() as client:
            if self._has(client, name):
                return False
            client.upload_file(str(path), *self._address(name))
        return True

    def download(self, name: str, path: Path) -> bool:
        """False if there is no such object."""
        with self._client() as client:
            if not self._has(client, name):
                return False
            with written_atomically(path) as partial:
                client.download_file(*self._address(name), str(partial))
        return True

    def sizes(self, folder: str) -> dict[str, int]:
        bucket, prefix = self._address(f"{folder}/")
        with self._client() as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            return {
                f"{folder}/{o['Key'].removeprefix(prefix)}": o["Size"] for p in pages for o in p.get("Contents", ())
            }

    def delete(self, name: str) -> None:
        bucket, key = self._address(name)
        with self._client() as client:
            client.delete_object(Bucket=bucket, Key=key)

    def _has(self, client: Any, name: str) -> bool:
        bucket, key = self._address(name)
        return bool(client.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1).get("Contents"))

    def _address(self, name: str) -> tuple[str, str]:
        bucket, _, prefix = self.url.removeprefix("s3://").partition("/")
        return bucket, f"{prefix.strip('/')}/{name}".lstrip("/")

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            from boto3.exceptions import Boto3Error
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError:
            raise BucketError("S3 needs boto3: pip install boto3.") from None
        try:
            yield _shared_client()
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise BucketError(f"Can't use {self.url}: {error}") from None


@cache
def _shared_client() -> Any:
    import boto3

    return boto3.client("s3")
