"""Training CP and ComplEx as Lacroix et al. do, and TransE and RotatE as Sun et al. do."""

from math import ceil, pi

import torch
from torch import Tensor
from torch.nn.functional import log_softmax, logsigmoid, softplus

from hornbeam.models.embeddings.batches import Minibatch, Questions
from hornbeam.models.embeddings.vectors import (
    DISTANCE_FAMILIES,
    EmbeddingFamily,
    Vectors,
    VectorScorer,
    answer_vectors,
    query_vectors,
)
from hornbeam.models.neural import torch_threads
from hornbeam.models.training_run import TrainingRun, held_out_mrr
from hornbeam.runtime.messages import progress

_RANK, _STEP = 128, 0.3
_CHECKS, _AVERAGE_EVERY = 6, 16
_CHECKED_FACTS = 1000
_SMALL_GRAPH = 20_000
"""With fewer questions than this, several settings are tried."""
_PENALTY_FACTORS, _MARGINS = [1, 0.5, 0.25], [6.0, 3.0]


class _Learner:
    """Parameters, and Adagrad on the rows that a batch touches. `setting` is N3's weight, or the margin."""

    def __init__(
        self, family: EmbeddingFamily, run: TrainingRun, rank: int, setting: float, device: torch.device
    ) -> None:
        self.family, self.graph, self.setting, self.device = family, run.query_graph.graph, setting, device
        self.by_distance = family in DISTANCE_FAMILIES
        generator = torch.Generator().manual_seed(int(run.random().integers(2**62)))
        width = rank if family == "transe" else 2 * rank
        scale = setting / (2 * width) ** 0.5 if self.by_distance else 1e-3
        self.nodes = scale * torch.randn(len(self.graph.nodes), width, generator=generator).to(device)
        shape = self.graph.type_arc, 2 * rank if family == "complex" else rank
        self.arcs = torch.randn(shape, generator=generator).to(device) * (pi if family == "rotate" else scale)
        self._squares = torch.zeros_like(self.nodes), torch.zeros_like(self.arcs)
        self._means = self.nodes.clone(), self.arcs.clone()
        self._steps = 0

    def _average(self) -> None:
        """Move the kept vectors towards the current ones. Averaging removes much of the steps' noise."""
        self._steps += 1
        if self._steps < _AVERAGE_EVERY or self._steps % _AVERAGE_EVERY == 0:
            for mean, table in zip(self._means, (self.nodes, self.arcs), strict=True):
                mean.lerp_(table, min(1, 4 * _AVERAGE_EVERY / self._steps))

    def vectors(self) -> Vectors:
        nodes, arcs = self._means
        tables = (table.cpu().numpy().copy() for table in (nodes, self._relations(arcs)))
        margin = self.setting if self.by_distance else 0.0
        return Vectors(
            self.family, self.graph.nodes, self.graph.relations, next(tables), next(tables), margin
        )

    def _relations(self, rows: Tensor) -> Tensor:
        return torch.hstack([rows.cos(), rows.sin()]) if self.family == "rotate" else rows

    def _scores(self, nodes: Tensor, relations: Tensor, sources: Tensor, answers: Tensor) -> Tensor:
        queries = query_vectors(
            self.family, nodes.index_select(0, sources), self._relations(relations), torch
        )
        answers = answer_vectors(self.family, answers)
        return self.setting - torch.cdist(queries, answers) if self.by_distance else queries @ answers.T

    def step(self, batch: Minibatch) -> None:
        touched, corrections, arcs, sources, rows, answers, rejected = (
            torch.as_tensor(array, device=self.device) for array in batch
        )
        used, arcs = torch.unique(torch.cat([arcs, rejected[:, 0]]), return_inverse=True)
        nodes = self.nodes.index_select(0, touched).requires_grad_()
        relations = self.arcs.index_select(0, used).requires_grad_()
        asked, denied = relations.index_select(0, arcs).tensor_split([len(sources)])
        scores = self._scores(nodes, asked, sources, nodes[: len(corrections)])
        if self.by_distance:
            loss = _adversarial_loss(scores, rows, answers)
        else:
            loss = _softmax_loss(scores, corrections, rows, answers)
            loss = loss + self.setting * self._n3(nodes, relations, (sources[rows], arcs[rows], answers))
        if len(rejected):
            false = self._scores(nodes, denied, rejected[:, 1], nodes[rejected[:, 2]]).diagonal()
            loss = loss + softplus(false - scores[rows, answers].detach().quantile(0.1)).sum()
        gradients = torch.autograd.grad(loss, [nodes, relations])
        for table, squares, ids, gradient in zip(
            (self.nodes, self.arcs), self._squares, (touched, used), gradients, strict=True
        ):
            sums = squares.index_select(0, ids).addcmul_(gradient, gradient)
            squares.index_copy_(0, ids, sums)
            table.index_add_(0, ids, gradient.div_(sums.sqrt_().add_(1e-8)).mul_(-_STEP))
        self._average()

    def _n3(self, nodes: Tensor, relations: Tensor, facts: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        """The sum over facts of the cubed moduli of their three vectors."""
        sources, arcs, answers = facts
        if self.family == "cp":
            first, second = nodes.abs().pow(3).view(len(nodes), 2, -1).sum(2).unbind(1)
            return first[sources].sum() + second[answers].sum() + relations.abs().pow(3).sum(1)[arcs].sum()
        return _cubes(nodes)[torch.cat([sources, answers])].sum() + _cubes(relations)[arcs].sum()


def _cubes(vectors: Tensor) -> Tensor:
    squares = vectors.square().view(len(vectors), 2, -1).sum(1) + 1e-12
    return (squares * squares.sqrt()).sum(1)


def _softmax_loss(scores: Tensor, corrections: Tensor, rows: Tensor, answers: Tensor) -> Tensor:
    """Sampled softmax: negatives are weighted by their inverse chance, and true answers by 1."""
    logits = (scores + corrections).index_put_((rows, answers), -corrections[answers], accumulate=True)
    return -log_softmax(logits, dim=1)[rows, answers].sum()


def _adversarial_loss(scores: Tensor, rows: Tensor, answers: Tensor) -> Tensor:
    """Self-adversarial sampling: a negative counts in proportion to its softmax."""
    wrong = scores.detach().index_put((rows, answers), scores.new_tensor(-1e9))
    shares = (2 * wrong).softmax(1)
    return (shares * softplus(scores)).sum(1)[rows].sum() - logsigmoid(scores[rows, answers]).sum()


def _settings(run: TrainingRun, family: EmbeddingFamily, questions: Questions) -> list[float]:
    """The margins or penalties to try."""
    # Graphs with fewer facts for each node need a stronger penalty.
    penalty = 0.2 * (questions.nodes / run.query_graph.graph.edge_count) ** 0.5
    penalties = [float(f"{penalty * factor:.2g}") for factor in _PENALTY_FACTORS]
    settings = _MARGINS if family in DISTANCE_FAMILIES else penalties
    return settings if len(questions) < _SMALL_GRAPH and len(run.held_out) else settings[:1]


def train_vectors(
    run: TrainingRun, family: EmbeddingFamily, rank: int | None, epochs: int | None, device: torch.device
) -> tuple[Vectors, dict[str, float], bool]:
    """The vectors that did best on the held-out facts, their settings, and whether time ran out."""
    questions = Questions(run)
    settings = _settings(run, family, questions)
    name = "margin" if family in DISTANCE_FAMILIES else "penalty"
    rank, epochs = rank or _RANK, epochs or min(max(3_000_000 // len(questions), 10), 40)
    checked = run.held_out.sample(_CHECKED_FACTS, run.random())
    best_mrr, best = -1.0, None
    steps = len(settings) * epochs * ceil(len(questions) / questions.size)
    with torch_threads(run.workers.threads), progress(f"Training {family}", steps) as advance:
        for setting in settings:
            learner, random = _Learner(family, run, rank, setting, device), run.random()
            for epoch in range(1, epochs + 1):
                chosen = {"rank": rank, name: setting, "epochs": epoch}
                for batch in questions.epoch(random):
                    if run.seconds_left <= 0:
                        # The first setting's latest vectors are its best guess. A later one has barely begun.
                        kept = best if best and setting != settings[0] else (learner.vectors(), chosen)
                        return *kept, True
                    learner.step(batch)
                    advance(1)
                if (epochs - epoch) % ceil(epochs / _CHECKS) == 0:
                    vectors = learner.vectors()
                    mrr = held_out_mrr(VectorScorer(vectors, run.query_graph), checked, run)
                    if mrr >= best_mrr:
                        best_mrr, best = mrr, (vectors, chosen)
    assert best is not None
    return *best, False
