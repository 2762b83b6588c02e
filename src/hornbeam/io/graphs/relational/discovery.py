"""Finding the keys and foreign keys that tables do not declare, from names and values."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from hornbeam.graph.mapped_tables import ForeignKey
from hornbeam.io.graphs.relational.cells import TableCells
from hornbeam.io.graphs.relational.database import TableSchema
from hornbeam.io.graphs.relational.foreign_keys import NAMED_SHARE, target_of
from hornbeam.io.graphs.relational.naming import singular, table_stem, words_of
from hornbeam.io.graphs.relational.profiles import DATE, FRACTION, Profiles, share_among

_UNIQUE_ENOUGH = 0.75
"""For a column named as the table's id. Its repeats are then faults to report."""
_KEY_COLUMNS = 5

_Schemas = dict[str, TableSchema]


def discovered(declared: Mapping[str, TableSchema], tables: Mapping[str, list[TableCells]]) -> _Schemas:
    """The schemas with what they lack. Each step builds on the keys that the ones before it found."""
    profiles, schemas = Profiles(tables), dict(declared)
    for table, schema in declared.items():
        schemas[table] = schema._replace(key=schema.key or _own_key(profiles, table, schemas))
    keyless = [table for table, schema in schemas.items() if not schema.key]
    keys = {table: schema.key[0] for table, schema in schemas.items() if len(schema.key) == 1}
    for table, schema in schemas.items():
        columns = [name for name in profiles.columns[table] if name not in _linked(schema)]
        found = [
            ForeignKey((name,), to) for name in columns if (to := target_of(profiles, table, name, keys))
        ]
        schemas[table] = schema._replace(foreign_keys=(*schema.foreign_keys, *found))
    for table in keyless:
        schemas[table] = schemas[table]._replace(key=_leading_key(profiles, table, schemas[table]))
    composites = {table: list(_composites(profiles, table, schemas, declared[table])) for table in schemas}
    for table, schema in schemas.items():
        taken, order = {name for key in composites[table] for name in key.columns}, list(schema.types)
        kept = [
            key
            for key in schema.foreign_keys
            if key in declared[table].foreign_keys or key.columns[0] not in taken
        ]
        found = sorted([*kept, *composites[table]], key=lambda key: order.index(key.columns[0]))
        schemas[table] = schema._replace(foreign_keys=tuple(found))
    referred = {key.to for schema in schemas.values() for key in schema.foreign_keys}
    for table in set(keyless) - referred:
        schema, linked = schemas[table], _linked(schemas[table])
        starts_with_ends = len(schema.foreign_keys) == 2 and linked == set(
            profiles.columns[table][: len(linked)]
        )
        if starts_with_ends:  # They make a relation, even if one of them is unique.
            schemas[table] = schema._replace(key=())
    return schemas


def _linked(schema: TableSchema) -> set[str]:
    return {name for key in schema.foreign_keys for name in key.columns}


def _own_key(profiles: Profiles, table: str, schemas: _Schemas) -> tuple[str, ...]:
    """A column named as the table's id. Else the first, if it is unique and names no other table."""
    own, others = table_stem(table), tuple(filter(None, map(table_stem, schemas.keys() - {table})))
    columns = profiles.columns[table]
    stems = {name: profiles.stem(table, name) for name in columns if name not in _linked(schemas[table])}
    named = [name for name, stem in stems.items() if stem.is_id and singular(stem.text) in ("", own)]
    for name in sorted(named, key=lambda name: words_of(name)[-1] != "id"):
        is_evident = words_of(name)[-1].endswith("id") and (name == columns[0] or not stems[name].text)
        if profiles.uniqueness(table, name) >= (_UNIQUE_ENOUGH if is_evident else 1):
            return (name,)
    if not columns or (first := columns[0]) not in stems or singular(stems[first].text).endswith(others):
        return ()
    is_measure = profiles.share_like(table, first, f"{FRACTION}|{DATE}")
    return (first,) if profiles.uniqueness(table, first) == 1 and not is_measure else ()


def _leading_key(profiles: Profiles, table: str, schema: TableSchema) -> tuple[str, ...]:
    """The first column with up to two others, if they are unique together and one is an id."""
    leading = [
        name
        for name in profiles.columns[table][:_KEY_COLUMNS]
        if not profiles.share_like(table, name, FRACTION)
    ]
    prefixes = [tuple(leading[:size]) for size in (1, 2, 3)]
    others = [(*leading[:1], *rest) for size in (1, 2) for rest in combinations(leading[1:], size)]
    for columns in dict.fromkeys([*prefixes, *others]):
        has_id = any(name in _linked(schema) or profiles.stem(table, name).is_id for name in columns)
        if has_id and profiles.uniqueness(table, *columns) == 1:
            return columns
    return ()


def _composites(
    profiles: Profiles, table: str, schemas: _Schemas, declared: TableSchema
) -> Iterator[ForeignKey]:
    """Columns with the names of another table's key. A key that is all foreign keys belongs to a relation."""
    own = {profiles.stem(table, name): name for name in profiles.columns[table]}
    for target, schema in schemas.items():
        if target == table or len(schema.key) < 2 or _linked(schema).issuperset(schema.key):
            continue
        columns = tuple(own.get(profiles.stem(target, name), "") for name in schema.key)
        if not all(columns) or _linked(declared).issuperset(columns):
            continue
        values, theirs = profiles.distinct(table, *columns), profiles.distinct(target, *schema.key)
        is_larger_peer = columns == schemas[table].key and len(values) >= len(theirs)
        if not is_larger_peer and share_among(values, theirs) >= NAMED_SHARE:
            yield ForeignKey(columns, target)
