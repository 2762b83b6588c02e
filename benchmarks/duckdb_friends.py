"""The `friends` workload in DuckDB. It imports nothing else, since its whole process is timed.

python -m benchmarks.duckdb_friends GRAPH OUTPUT THREADS
"""

import sys

import duckdb


def friends_in_duckdb(database) -> None:
    """A semi-naive loop, planned by hand: first the edges whose ends share an interest and a cafe."""

    def shared(edges: str) -> str:
        return f"""SELECT f.s, f.o, vs.o AS c FROM {edges} f
            JOIN interest a ON a.s = f.s JOIN interest b ON b.s = f.o AND b.o = a.o
            JOIN visits vs ON vs.s = f.s JOIN visits vo ON vo.s = f.o AND vo.o = vs.o
            JOIN type t ON t.s = vs.o"""

    database.execute(f"CREATE TABLE recent AS {shared('friend')}")
    database.execute("CREATE TABLE close AS FROM recent LIMIT 0")
    while True:
        database.execute("""CREATE OR REPLACE TABLE found AS SELECT DISTINCT s, o FROM (
            SELECT a.s, b.o FROM recent a JOIN (FROM close UNION ALL FROM recent) b ON a.o = b.s AND a.c = b.c
            UNION ALL SELECT a.s, b.o FROM close a JOIN recent b ON a.o = b.s AND a.c = b.c
            ) ANTI JOIN friend USING (s, o) WHERE s <> o""")
        if not database.execute("INSERT INTO friend FROM found").fetchall()[0][0]:
            return
        database.execute("INSERT INTO close FROM recent")
        database.execute(f"CREATE OR REPLACE TABLE recent AS {shared('found')}")


def friends_with_duckdb(graph: str, output: str, threads: str) -> None:
    """The same job as `hornbeam deduce`: from a file of names to a sorted file of the new facts."""
    database = duckdb.connect(config={"threads": int(threads)})
    database.execute("CREATE TABLE facts AS FROM read_csv(?, delim = '\t', all_varchar = true)", [graph])
    database.execute("""CREATE TABLE ids AS SELECT name, (row_number() OVER ())::INTEGER AS id
        FROM (SELECT subject AS name FROM facts UNION SELECT object FROM facts)""")
    for relation in ("friend", "visits", "interest", "type"):
        database.execute(f"""CREATE TABLE {relation} AS SELECT a.id AS s, b.id AS o FROM facts
            JOIN ids a ON subject = a.name JOIN ids b ON object = b.name WHERE relation = '{relation}'""")
    stored = database.sql("SELECT count(*) FROM friend").fetchall()[0][0]
    friends_in_duckdb(database)
    database.sql(f"""SELECT a.name AS subject, 'friend' AS relation, b.name AS object, 'edge' AS kind
        FROM friend f JOIN ids a ON s = a.id JOIN ids b ON o = b.id
        WHERE f.rowid >= {stored} ORDER BY ALL""").write_csv(output, sep="\t")


if __name__ == "__main__":
    friends_with_duckdb(*sys.argv[1:])
