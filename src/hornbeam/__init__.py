"""Find what is missing from a knowledge graph, and what is wrong in it, with readable rules."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hornbeam.api.analysis import check_rules as check_rules
    from hornbeam.api.analysis import implies as implies
    from hornbeam.api.analysis import minimize as minimize
    from hornbeam.api.checking import UncheckedError as UncheckedError
    from hornbeam.api.checking import check as check
    from hornbeam.api.completion import complete as complete
    from hornbeam.api.constraints import constraints as constraints
    from hornbeam.api.deduction import deduce as deduce
    from hornbeam.api.deduction import open_store as open_store
    from hornbeam.api.example import example_graph as example_graph
    from hornbeam.api.graphs import info as info
    from hornbeam.api.graphs import to_networkx as to_networkx
    from hornbeam.api.graphs import write as write
    from hornbeam.api.mining import mine as mine
    from hornbeam.api.mining import score as score
    from hornbeam.api.prediction import evaluate as evaluate
    from hornbeam.api.prediction import predict as predict
    from hornbeam.api.reporting import report as report
    from hornbeam.api.training import import_vectors as import_vectors
    from hornbeam.api.training import train as train
    from hornbeam.deduction.distributed.starting import ParquetFolder as ParquetFolder
    from hornbeam.deduction.explain.proof import Proof as Proof
    from hornbeam.deduction.result import ConflictError as ConflictError
    from hornbeam.deduction.result import Deduction as Deduction
    from hornbeam.graph.graph import Graph as Graph
    from hornbeam.io.graphs.reading import read as read
    from hornbeam.io.graphs.reading import read_facts as read_facts
    from hornbeam.io.rules.rule_set import RuleSet as RuleSet
    from hornbeam.io.rules.rule_set import parse_rules as parse_rules
    from hornbeam.io.rules.rule_set import read_rules as read_rules
    from hornbeam.models.model import Model as Model
    from hornbeam.models.model import load_model as load_model
    from hornbeam.prediction.predictor import Predictor as Predictor
    from hornbeam.rules.syntax import Rule as Rule
    from hornbeam.runtime.errors import HornbeamError as HornbeamError

__version__ = "0.1.0"

# Names load on first use, so that `hornbeam --help` imports neither Polars nor Numba.
_HOMES = {
    "ConflictError": "deduction.result",
    "Deduction": "deduction.result",
    "Graph": "graph.graph",
    "HornbeamError": "runtime.errors",
    "Model": "models.model",
    "ParquetFolder": "deduction.distributed.starting",
    "Predictor": "prediction.predictor",
    "Proof": "deduction.explain.proof",
    "Rule": "rules.syntax",
    "RuleSet": "io.rules.rule_set",
    "UncheckedError": "api.checking",
    "check": "api.checking",
    "check_rules": "api.analysis",
    "complete": "api.completion",
    "constraints": "api.constraints",
    "deduce": "api.deduction",
    "evaluate": "api.prediction",
    "example_graph": "api.example",
    "implies": "api.analysis",
    "import_vectors": "api.training",
    "info": "api.graphs",
    "load_model": "models.model",
    "mine": "api.mining",
    "minimize": "api.analysis",
    "open_store": "api.deduction",
    "parse_rules": "io.rules.rule_set",
    "predict": "api.prediction",
    "read": "io.graphs.reading",
    "read_facts": "io.graphs.reading",
    "read_rules": "io.rules.rule_set",
    "report": "api.reporting",
    "score": "api.mining",
    "to_networkx": "api.graphs",
    "train": "api.training",
    "write": "api.graphs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    return getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
