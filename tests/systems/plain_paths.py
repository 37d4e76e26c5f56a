"""The path method, stated simply."""

import itertools
import math
from collections import Counter, defaultdict


class Paths:
    def __init__(self, triples):
        self.relations = defaultdict(lambda: defaultdict(set))
        for relation, head, tail in triples:
            if head != tail:
                self.relations[head][tail].add(relation)
        self.concepts = {concept for _, *ends in triples for concept in ends}
        self.size = len(self.concepts)
        self.in_degree = Counter(tail for tails in self.relations.values() for tail in tails)
        walks = dict.fromkeys(self.concepts, 1)
        self.walks = {}
        for length in (2, 3, 4):
            walks = {a: sum(len(r) * walks[b] for b, r in self.relations[a].items()) for a in self.concepts}
            self.walks[length] = sum(walks.values())

    def npmi(self, path):
        ways = [len(self.relations[a][b]) for a, b in itertools.pairwise(path)]
        joint, so_far = math.prod(ways) / self.walks[4], math.prod(ways[:2]) / self.walks[3]
        alone = self.in_degree[path[3]] / self.size
        return math.log(joint / (alone * so_far)) / -math.log(joint) if joint < 1 else 1

    def best_children(self, path, frequency, longest):
        """(cumulative score, concept, its best children) for the best two."""
        if len(path) == longest:
            return []
        tails = sorted(self.relations[path[-1]])
        if len(path) == 3:
            scores = {tail: self.npmi([*path, tail]) for tail in tails}
        else:
            scores = {tail: frequency[tail] for tail in tails if tail in frequency}
        total, children = sum(map(math.exp, scores.values())), []
        for tail, score in scores.items():
            below = self.best_children([*path, tail], frequency, longest)
            children.append((math.exp(score) / total + sum(s / len(below) for s, _, _ in below), tail, below))
        return sorted(children, key=lambda child: (-round(child[0] * 1e9), child[1]))[:2]

    def leaves(self, path, children):
        if not children and len(path) > 1:
            yield path
        for _, tail, below in children:
            yield from self.leaves([*path, min(self.relations[path[-1]][tail]), tail], below)

    def find(self, asked, mentioned, tokens, longest=5):
        """From the question's concepts, each mention of one in the context, and the context's length."""
        frequency = {concept: count / tokens for concept, count in Counter(mentioned).items()}
        roots = sorted(set(asked) & self.concepts)
        return [path for c1 in roots for path in self.leaves([c1], self.best_children([c1], frequency, longest))]
