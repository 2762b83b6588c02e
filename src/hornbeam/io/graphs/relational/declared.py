"""The mapping that a database's own keys give."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from hornbeam.graph.mapped_tables import ForeignKey, MappedTable
from hornbeam.io.graphs.relational.database import BINARY, Database, TableSchema
from hornbeam.io.graphs.relational.naming import relation_between, relation_of
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice


def declared_schemas(database: Database) -> dict[str, TableSchema]:
    """By table. A foreign key leads to one of them, and has `references` only if they are not its key."""
    schemas = {table: schema for table in database.tables() if (schema := database.schema(table)).types}
    require(
        bool(schemas), f"{database.name} has no tables. Check its name, and the schema that its user sees."
    )
    binary = []
    for table, schema in schemas.items():
        keys = [
            key
            for key in (_resolved(key, table, schemas, database.name) for key in schema.foreign_keys)
            if key
        ]
        order = list(schema.types)
        keys = sorted(set(keys), key=lambda key: (order.index(key.columns[0]), key.columns, key.to))
        schemas[table] = schema._replace(foreign_keys=tuple(keys))
        used = {*schema.key, *(name for key in keys for name in key.columns)}
        binary += [
            f"{table}.{name}" for name, kind in schema.types.items() if kind == BINARY and name not in used
        ]
    if binary:
        notice(f"{database.name}: left out the binary columns {', '.join(binary)}.")
    return schemas


def _resolved(
    key: ForeignKey, table: str, schemas: Mapping[str, TableSchema], source: str
) -> ForeignKey | None:
    target = schemas.get(str(key.to), TableSchema({}))
    references = key.references or target.key
    if len(references) != len(key.columns) or not set(references) <= set(target.types):
        notice(
            f'{source}: {table}.{", ".join(key.columns)} refers to "{key.to}", which has no such key here, '
            "and is read as an attribute."
        )
        return None
    if sorted(references) != sorted(target.key):
        return key
    return ForeignKey(tuple(key.columns[references.index(name)] for name in target.key), key.to)


def mapped_tables(schemas: Mapping[str, TableSchema]) -> list[MappedTable]:
    """A table is a relation if its key is two foreign keys, or it has just two and no key.

    It stays a table of nodes if another refers to it.
    """
    referred = {key.to for schema in schemas.values() for key in schema.foreign_keys}
    tables = []
    for table, schema in schemas.items():
        ends = [key for key in schema.foreign_keys if set(key.columns) <= set(schema.key or schema.types)]
        covered = {name for end in ends for name in end.columns}
        is_pair = len(ends) == 2 and covered >= set(schema.key) and len(schema.key) != 1
        if is_pair and table not in referred:
            name = relation_between(table, str(ends[0].to), str(ends[1].to))
            tables.append(MappedTable(name, table, ends=tuple(ends)))
        else:
            tables.append(MappedTable(table, table, key=schema.key, foreign_keys=_named(schema.foreign_keys)))
    return sorted(tables, key=lambda table: bool(table.ends))


def _named(keys: tuple[ForeignKey, ...]) -> tuple[ForeignKey, ...]:
    names = [relation_of(key.columns, key.to) for key in keys]
    uses = Counter(names)
    return tuple(
        replace(key, relation=name if uses[name] == 1 else "_".join(key.columns))
        for key, name in zip(keys, names, strict=True)
    )
