"""A team in this process, which sends its parcels as a cluster does."""

import pickle
from contextlib import closing

import hornbeam as hb
from hornbeam.cluster.member import Finished, Member, Order
from hornbeam.cluster.team import Seat
from hornbeam.deduction.distributed.starting import chase_on_cluster, graph_for_cluster


class LocalTeam:
    def __init__(self, size):
        self.size, self.exchanges = size, 0
        self.members = [Member(Seat(number, size)) for number in range(size)]

    def start(self, make, arguments):
        self.drive([Order(make, own) for own in arguments])

    def run(self, program, *arguments):
        return self.drive([Order(program, arguments)] * self.size)

    def close(self):
        self.members = []

    def drive(self, orders):
        orders = [pickle.loads(pickle.dumps(order, 5)) for order in orders]
        outcomes = [member.begin(order) for member, order in zip(self.members, orders, strict=True)]
        while not all(isinstance(outcome, Finished) for outcome in outcomes):
            self.exchanges += 1
            outcomes = [
                member.resume({sender: sent[to] for sender, sent in enumerate(outcomes) if sender != to})
                for to, member in enumerate(self.members)
            ]
        return [outcome.result for outcome in outcomes]


class LocalCluster:
    """Stands in for `Cluster`."""

    def __init__(self, team):
        self.team = lambda: closing(team)


def deduce_on(team, graph, rules, predictors=None, max_facts=None, partition=None):
    rules = hb.parse_rules(rules) if isinstance(rules, str) else rules
    graph = graph_for_cluster(graph)
    return hb.Deduction(
        chase_on_cluster(LocalCluster(team), graph, rules, predictors, max_facts, 1, partition)
    )
