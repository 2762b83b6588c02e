"""Every command, the Python that does the same, and a peer where one does the same job."""

import sys
from typing import NamedTuple


class Job(NamedTuple):
    """It runs in a folder of `command_inputs`, after the jobs above it, whose outputs it may read."""

    command: str
    python: str
    """It has `hb`, and `g`, the graph of `graph.tsv`, which is read before the clock starts."""
    peer: tuple[str, ...] = ()
    """Its name, and then its command."""


def _duckdb(query: str, output: str = "peer.tsv") -> tuple[str, ...]:
    facts = "from read_csv('graph.tsv', delim='\t', header=false, quote='', names=['s', 'r', 'o'])"
    script = f"create table g as {facts}; copy ({query} order by all) to '{output}'"
    return "DuckDB", sys.executable, "-c", f"import duckdb; duckdb.execute({script!r})"


_CLOSURE = """
with recursive above as (
    select s, o from g where r = 'isa' union select a.s, g.o from above a join g on g.r = 'isa' and g.s = a.o)
select s, 'above', o from above
union all select distinct g.s, 'involved', a.o from g join above a on g.r = 'process' and a.s = g.o"""
_CHECKS = """
select 'one chromosome', a.s, a.o, b.o from g a join g b using (s, r) where r = 'chromosome' and a.o < b.o
union all select 'has a band', s, o, null from g
where r = 'process' and s not in (select s from g where r = 'band')
"""
_FACT, _QUERY = 'above("GO:0009987", "GO:0008150")', 'function(?, "GO:0005515")'
_RULE = "above(?x, ?z) :- isa(?x, ?y), isa(?y, ?z)."

JOBS = {
    "map": Job("map tables -o graph.toml", "hb.map('tables')"),
    "info": Job("info graph.tsv", "str(hb.info(g))"),
    "convert": Job(
        "convert graph.tsv -o out.parquet",
        "hb.write(hb.read('graph.tsv'), 'out.parquet')",
        _duckdb("select distinct *, 'edge' from g", "peer.parquet"),
    ),
    "mine": Job("mine graph.tsv -o mined.tsv", "hb.mine(g)", ("AMIE", "graph.tsv")),
    "score": Job("score graph.tsv --rules mined.tsv -o out.tsv", "hb.score(g, 'mined.tsv')"),
    "rules convert": Job("rules convert mined.tsv -o mined.rules", "hb.read_rules('mined.tsv').to_text()"),
    "constraints": Job("constraints graph.tsv -o proposed.rules", "hb.constraints(g)"),
    "rules check": Job("rules check proposed.rules", "hb.check_rules('proposed.rules')"),
    "rules implies": Job(f"rules implies closure.rules '{_RULE}'", f"hb.implies('closure.rules', '{_RULE}')"),
    "rules minimize": Job("rules minimize mined.rules -o out.rules", "hb.minimize('mined.rules')"),
    "check --no-blame": Job(
        "check graph.tsv --rules checks.rules --no-blame -o out.tsv",
        "hb.check(g, 'checks.rules', blame=False)",
        _duckdb(_CHECKS),
    ),
    "check --shapes": Job(
        "check graph.nt --shapes shapes.ttl --no-blame -o out.tsv",
        "hb.check('graph.nt', shapes='shapes.ttl', blame=False)",
    ),
    "deduce": Job(
        "deduce graph.tsv --rules closure.rules -o out.tsv",
        "hb.deduce(g, 'closure.rules').facts",
        _duckdb(_CLOSURE),
    ),
    "why": Job(
        f"why graph.tsv --rules closure.rules --fact '{_FACT}'",
        f"hb.deduce(g, 'closure.rules').why('{_FACT}')",
    ),
    "deduce --save": Job(
        "deduce graph.tsv --rules closure.rules --save store -o out.tsv",
        "hb.deduce(g, 'closure.rules').save('store', force=True)",
    ),
    "export": Job("export store -o out.tsv", "hb.open_store('store').facts"),
    "update": Job("update copy --add added.tsv -o out.tsv", "hb.open_store('copy').update(add='added.tsv')"),
    "apply": Job("apply graph.tsv --decisions decisions.csv -o out.tsv", "hb.apply(g, 'decisions.csv')"),
    "duplicates": Job(
        "duplicates --nodes people.csv -o out.tsv", "hb.duplicates(hb.read(nodes='people.csv'))"
    ),
    "model import": Job(
        "model import transe nodes.tsv relations.tsv --norm 1 -o out.model",
        "hb.import_vectors('transe', 'nodes.tsv', 'relations.tsv', norm=1)",
    ),
    "train": Job("train graph.tsv -o paths.model", "hb.train(g)"),
    "model rules": Job("model rules paths.model -o out.tsv", "hb.load_model('paths.model').rules"),
    "predict": Job(
        f"predict graph.tsv --model paths.model --query '{_QUERY}'",
        f"hb.predict(g, '{_QUERY}', model='paths.model')",
    ),
    "evaluate": Job(
        "evaluate graph.tsv --model paths.model --test test.tsv",
        "hb.evaluate(g, 'test.tsv', model='paths.model')",
    ),
    "check": Job("check graph.tsv --rules checks.rules -o out.tsv", "hb.check(g, 'checks.rules')"),
    "complete": Job("complete graph.tsv -o out.tsv", "hb.complete(g)"),
    "audit": Job("audit graph.tsv -o out.tsv", "hb.audit(g)"),
    "report": Job("report graph.tsv -o out.html", "hb.report(g)"),
}
