"""The measures of a rule whose head is an edge, a label or a value, from plain sets."""

from hornbeam.rules.syntax import Attribute, Edge, Label
from tests import naive


def fact_measures(world, rule, beta="rule"):
    [head] = rule.head
    if isinstance(head, Edge):
        return naive.measures(world, rule, beta)

    def values(attribute, binding):
        return world.classes.get((binding.get(attribute.node, attribute.node), attribute.name), ((), ()))[1]

    if isinstance(head, Label):
        known = world.labels
        predicted = {(b.get(head.node, head.node), head.label) for b in world.matches(rule.body)}
    else:
        known = {
            (node, v) for (node, a), (_, own) in world.classes.items() if a == head.left.name for v in own
        }
        predicted = {
            (b.get(head.left.node, head.left.node), value)
            for b in world.matches(rule.body)
            for value in (values(head.right, b) if isinstance(head.right, Attribute) else [head.right])
        }
    as_edges = naive.World(naive.edge_facts((node, "head", target) for node, target in known))
    row = naive.measures(as_edges, type(rule)((Edge("head", "", ""),)), beta, predicted)
    judged = sum(node in dict(known) for node, _ in predicted)
    return row | {"pca_body_size": judged, "pca_confidence": float(naive.share(row["support"], judged))}
