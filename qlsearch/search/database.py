"""The database: Optuna's tables, and ours beside them."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy as sql
from filelock import FileLock

from qlsearch.errors import InputError, QlsearchError

FORMAT_VERSION = 1
_LOCK_ID = 0x716C73  # any number, the same for every worker
_WAIT_SECONDS = 120

_TABLES = sql.MetaData()


def _table(name: str, keys: tuple[str, ...], **columns: Any) -> sql.Table:
    primary = (sql.Column(key, sql.String(512), primary_key=True) for key in keys)
    return sql.Table(f"qlsearch_{name}", _TABLES, *primary, *(sql.Column(*column) for column in columns.items()))


FORMAT = _table("format", ("name",), version=sql.Integer)  # one row, whose name tells this database from others
STUDIES = _table("studies", ("name",), pool=sql.String(64), problem=sql.Text, preferences=sql.Text, used_at=sql.Float)
# `scope` is a pool, or for what holds only on one device and under its budgets, a problem.
ATTEMPTS = _table("attempts", ("scope", "key"), owner=sql.String(512), beats=sql.Integer, record=sql.Text)
ASSESSED = _table("assessed", ("study", "key"))
MEASUREMENTS = _table("measurements", ("device", "key"), record=sql.Text)


class Database:
    def __init__(self, storage: str | Path, *, create: bool) -> None:
        self.url = _url(str(storage))
        self.path = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        if self.path and not self.path.exists():
            if not create:
                raise InputError(f"There is no study in {self}. Run `qlsearch optimize`, or give --storage.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._options = {"connect_args": {"timeout": _WAIT_SECONDS}} if self.path else {"pool_pre_ping": True}
        try:
            self.engine = sql.create_engine(self.url, **self._options)
            if create:
                self._create()
            self._check_format()
        except ImportError:
            raise QlsearchError("PostgreSQL needs its driver: pip install 'psycopg[binary]'.") from None
        except sql.exc.DBAPIError as error:
            raise InputError(f"Can't open {self}: {str(error.orig).strip()}") from None

    def __str__(self) -> str:
        return shown_storage(self.url.render_as_string(hide_password=False)) if self.path is None else str(self.path)

    @cached_property
    def optuna(self) -> optuna.storages.BaseStorage:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        url = self.url.render_as_string(hide_password=False)
        return optuna.storages.get_storage(optuna.storages.RDBStorage(url, engine_kwargs=self._options))

    @property
    def identity(self) -> str:
        return str(self.rows(FORMAT)[0].name)

    def rows(self, table: sql.Table, **equal: Any) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(table.select().filter_by(**equal)))

    def insert(self, table: sql.Table, **values: Any) -> bool:
        """False if another worker was first."""
        try:
            self.change(table.insert().values(**values))
        except sql.exc.IntegrityError:
            return False
        return True

    def change(self, statement: sql.Insert | sql.Update | sql.Delete) -> int:
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other workers out of their own such blocks. A killed worker's hold ends with it."""
        if self.path:
            with FileLock(f"{self.path}.lock"):
                yield
        else:
            with self.engine.begin() as connection:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_LOCK_ID)))
                yield

    def _create(self) -> None:
        with self.exclusive():
            if sql.inspect(self.engine).has_table(FORMAT.name) and self.rows(FORMAT):
                return
            if self.path:  # readers, such as the dashboard, then never block the search
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            _TABLES.create_all(self.engine)
            self.optuna.get_all_studies()
            self.insert(FORMAT, name=uuid.uuid4().hex, version=FORMAT_VERSION)

    def _check_format(self) -> None:
        rows = sql.inspect(self.engine).has_table(FORMAT.name) and self.rows(FORMAT)
        if not rows:
            raise InputError(f"There is no study in {self}. Run `qlsearch optimize`, or give --storage.")
        if rows[0].version > FORMAT_VERSION:
            raise InputError(
                f"{self} has format {rows[0].version}, and this qlsearch reads up to {FORMAT_VERSION}. "
                "Upgrade qlsearch."
            )


def shown_storage(storage: str) -> str:
    """Without the password."""
    url = _url(storage)
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    query = {key: value for key, value in url.query.items() if "password" not in key.lower()}
    return str(sql.URL.create("postgresql", url.username, None, url.host, url.port, url.database, query))


def _url(storage: str) -> sql.URL:
    # A mistyped URL must not become a file's name, which would hold the password.
    if not re.search(r"://|^postgres(ql)?(\+\w+)?:|\bpassword=", storage):
        return sql.URL.create("sqlite", database=storage)
    try:
        url = sql.make_url(storage)
    except sql.exc.ArgumentError, ValueError:  # the message would repeat the password
        raise InputError("Can't read the storage URL. Give a path, or postgresql://user@host/database.") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        if "@" in f"{url.host}{url.database}{list(url.query)}":  # the rest of a password, which errors would show
            raise InputError("The storage URL has a second @. In a password, write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("The storage must be a file's path, sqlite:///PATH or a postgresql:// URL.")
    return url
