"""A database behind a URL, through SQLAlchemy. Only queries are sent, and nothing is committed."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from hornbeam.graph.mapped_tables import ForeignKey
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.graphs.relational.database import (
    BINARY,
    DATETIME,
    ROWS_PER_BATCH,
    TableLimits,
    TableSchema,
    limits_of,
)
from hornbeam.runtime.errors import HornbeamError

PASSWORD_VARIABLE = "HORNBEAM_DATABASE_PASSWORD"
_TYPES: dict[str, Any] = {
    BOOLEAN: sa.Boolean,
    DATETIME: sa.DateTime,
    NUMBER: (sa.Integer, sa.Numeric, sa.Float),
    BINARY: (sa.LargeBinary, sa.BINARY, sa.VARBINARY),
}


@contextmanager
def open_server(address: DatabaseUrl) -> Iterator["DatabaseServer"]:
    password = os.environ.get(PASSWORD_VARIABLE)

    def failure(error: Exception, remedy: str) -> HornbeamError:
        cause = " ".join(str(getattr(error, "orig", None) or error).partition("\n")[0].split())
        for secret in sorted(filter(None, [*address.secrets(), password]), key=len, reverse=True):
            cause = cause.replace(secret, "***")
        return HornbeamError(f"{address}: {cause[:300].rstrip('.')}. {remedy}")

    try:
        engine = _engine(address, password)
    except ImportError as error:
        raise failure(
            error, "Install that driver with pip, or name another, as in dialect+driver://."
        ) from None
    except (sa.exc.SQLAlchemyError, ValueError):  # The message would quote a part of the URL.
        raise HornbeamError(
            f"{address} is not the URL of a known database. Write it like postgresql://user@host:5432/name."
        ) from None
    try:
        connection = engine.connect()
    except (sa.exc.SQLAlchemyError, ValueError, TypeError) as error:
        remedy = (
            f"Check the address, the user and the password, which is in the URL or in {PASSWORD_VARIABLE}."
        )
        raise failure(error, remedy) from None
    try:
        with connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # A type that it does not know is read as text.
            if engine.dialect.name == "postgresql":
                connection.execution_options(postgresql_readonly=True, isolation_level="REPEATABLE READ")
            yield DatabaseServer(connection, str(address))
    except sa.exc.SQLAlchemyError as error:
        raise failure(error, "Check that the user may read it, or leave it out of a mapping.") from None


def _engine(address: DatabaseUrl, password: str | None) -> sa.Engine:
    url = sa.make_url(address.revealed())
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    if password and not address.secrets():
        url = url.set(password=password)
    return sa.create_engine(url, poolclass=sa.NullPool)


class DatabaseServer:
    def __init__(self, connection: sa.Connection, name: str) -> None:
        self._connection, self._inspector, self.name = connection, sa.inspect(connection), name
        self.dialect = connection.dialect.name
        self._is_postgres = self.dialect == "postgresql"

    def tables(self) -> list[str]:
        """Without partitions, whose rows their parent has."""
        query = sa.text("SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)")
        partitions = set(self._connection.scalars(query)) if self._is_postgres else set()
        return sorted(set(self._inspector.get_table_names()) - partitions)

    def views(self) -> list[str]:
        stored = self._inspector.get_materialized_view_names() if self._is_postgres else []
        return [*self._inspector.get_view_names(), *stored]

    def schema(self, table: str) -> TableSchema:
        foreign_keys = (
            ForeignKey(
                tuple(key["constrained_columns"]),
                ".".join(filter(None, [key["referred_schema"], key["referred_table"]])),
                references=tuple(key["referred_columns"]),
            )
            for key in self._inspector.get_foreign_keys(table)
        )
        return TableSchema(
            {column["name"]: _type(column["type"]) for column in self._inspector.get_columns(table)},
            tuple(self._inspector.get_pk_constraint(table)["constrained_columns"]),
            tuple(foreign_keys),
        )

    def limits(self, table: str) -> TableLimits:
        inspector, columns = self._inspector, self._inspector.get_columns(table)
        indexes: list[Sequence[str | None]] = [self.schema(table).key]
        for index in inspector.get_indexes(table):
            is_partial = any(name.endswith("_where") for name in index.get("dialect_options", ()))
            indexes += [[None] if is_partial else index["column_names"]] if index["unique"] else []
        following = (
            name
            for key in inspector.get_foreign_keys(table)
            if key.get("options", {}).get("onupdate", "NO ACTION").upper() != "NO ACTION"
            for name in key["constrained_columns"]
        )
        found = limits_of(
            (column["name"] for column in columns if not column["nullable"]), indexes, following
        )
        return found._replace(arrays=frozenset(k["name"] for k in columns if isinstance(k["type"], sa.ARRAY)))

    def search_path(self) -> list[str]:
        query = sa.text("SELECT unnest(current_schemas(false))")
        return list(self._connection.scalars(query)) if self._is_postgres else []

    def stored(self, table: str, column: str, cells: list[Any]) -> list[Any]:
        if not self._is_postgres:
            return cells
        query = sa.text(
            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
            "WHERE attrelid = CAST(quote_ident(:table) AS regclass) AND attname = :column"
        )
        declared = self._connection.scalars(query, {"table": table, "column": column}).one()
        cast = f"CAST(CAST(cell AS {declared.removesuffix('[]').replace('%', '%%')}) AS text)"

        def tried(texts: list[str]) -> list[Any]:
            try:
                with self._connection.begin_nested():
                    statement = f"SELECT {cast} FROM unnest(CAST(%s AS text[])) AS cell"
                    return list(self._connection.exec_driver_sql(statement, (texts,)).scalars())
            except (sa.exc.DataError, sa.exc.IntegrityError):
                half = len(texts) // 2
                return tried(texts[:half]) + tried(texts[half:]) if half else [None]

        return tried(list(map(str, cells)))

    def batches(self, table: str, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        types = {column["name"]: column["type"] for column in self._inspector.get_columns(table)}

        def cell(name: str) -> Any:
            # PostgreSQL's own text is quick to fetch, and holds what Python cannot, such as `infinity`.
            column: Any = sa.column(name)
            is_whole = isinstance(types[name], sa.ARRAY) or _type(types[name]) == BINARY
            as_text = isinstance(types[name], sa.JSON) or (self._is_postgres and not is_whole)
            return sa.cast(column, sa.Text) if as_text else column

        query = sa.select(*map(cell, columns)).select_from(sa.table(table))
        with self._connection.execute(query.execution_options(yield_per=ROWS_PER_BATCH)) as result:
            yield from result.partitions()


def _type(declared: Any) -> str:
    declared = getattr(declared, "item_type", None) or getattr(declared, "data_type", declared)
    return next((name for name, classes in _TYPES.items() if isinstance(declared, classes)), TEXT)
