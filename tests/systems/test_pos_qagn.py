import random

import pytest
import torch

import qagn
from qagn.layers.layout import Layout
from qagn.layers.names import Names
from qagn.layers.scripting import script
from qagn.systems.graph.config import GraphConfig
from qagn.training.presets import configure
from tests import generated, plain

PAPER = {
    "structure": False,
    "links": False,
    "recall_width": 0,
    "subject_in_query": True,
    "layers": 3,
    "output_widths": (24, 8),
}
VARIANTS = [
    PAPER | {"positions": "early", "attention_over_size": True},
    PAPER | {"positions": "late"},
    PAPER | {"positions": "none", "query_attention": False},
]


def scorer_of(settings):
    torch.manual_seed(0)
    return (
        (configure(settings, [])[0].build() if isinstance(settings, str) else plain.graph_module(**settings))
        .eval()
        .requires_grad_(False)
    )


def as_in_the_paper(model, config, record):
    """Equations 1 to 8 for one record, with dense edges and nothing folded."""
    graph, columns = qagn.build_graph(record), plain.tensors([record])
    _, (states, _) = model.query_encoder(model.words(columns["query_hashes"])[0])
    q = states.flatten().expand(len(graph), -1)
    x = Names(Layout(columns).names, columns["name_length"], *model.words(columns["word_hashes"])).inputs[graph.entity]
    f_x = torch.cat([model.f_x_node.weight, model.f_x_query.weight], 1)
    h0 = (torch.cat([model.f_e(x).relu(), q], 1) @ f_x.T + model.f_x_node.bias).relu()

    k = torch.arange(config.width)
    angles = torch.from_numpy(graph.position)[:, None] / 10000 ** (k // 2 * 2 / config.width)
    positions = torch.where(k % 2 == 0, angles.sin(), angles.cos())
    h = h0 + positions * (config.positions == "early")
    for _ in range(config.layers):
        h = plain.equation_2(model.rgcn, h.double(), graph).float().relu()
    h = h + positions * (config.positions == "late")

    h_global = torch.zeros(config.width)
    if config.query_attention:
        h_global = (model.w_a(q) * h).sum(1).softmax(0) @ h / (len(graph) if config.attention_over_size else 1)
    joined = torch.cat([h, h_global.expand_as(h)], 1) + model.w_res(h0)
    out = model.f_o_query(q) + model.f_o_node(joined)
    for layer in model.f_o:
        out = layer(out.relu())
    mentions = [out[graph.entity == candidate, 0] for candidate in range(len(record["candidates"]))]
    return torch.stack([scores.max() if len(scores) else model.unmentioned[0] for scores in mentions]).log_softmax(0)


@pytest.mark.parametrize("settings", VARIANTS)
def test_the_model_is_the_papers_equations(settings, examples):
    scorer, records = scorer_of(settings), examples + generated.questions(5)
    for parameter in scorer.parameters():
        parameter *= 2  # or every candidate scores nearly the same
    expected = torch.cat([as_in_the_paper(scorer.network, GraphConfig(**settings), record) for record in records])
    torch.testing.assert_close(scorer(plain.tensors(records)), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("settings", [{}, *VARIANTS, PAPER | {"gated": True}, "majority", "max-mention"])
def test_scripted_equals_eager(settings):
    generator = random.Random(5)
    scorer = scorer_of(settings)
    scripted = script(scorer)
    for records in ([generated.tangled(generator) for _ in range(40)], [{"query": "_", "candidates": ["a"]}]):
        graphs = plain.tensors(records)
        torch.testing.assert_close(scripted(graphs), scorer(graphs, graphs["node_normalisers"]))


def test_the_given_normalisers_are_used(examples):
    scorer, graphs = scorer_of({}), plain.tensors(examples)
    assert not torch.allclose(
        scorer(graphs, graphs["node_normalisers"]), scorer(graphs, 2 * graphs["node_normalisers"])
    )


def test_attention_sums_to_one_over_each_graph(examples):
    graphs = plain.tensors(examples)
    attention = scorer_of({}).explain(graphs)[2]
    torch.testing.assert_close(Layout(graphs).nodes.sum(attention[:, None]), torch.ones(len(examples), 1))
