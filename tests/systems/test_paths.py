import gzip
import random

import pytest

from qagn.errors import InputError
from qagn.systems.generative.conceptnet import read_conceptnet
from qagn.systems.generative.paths import PathFinder
from tests.systems import plain_paths as plain


@pytest.fixture
def finder_of(write):
    return lambda triples, **options: PathFinder(
        read_conceptnet(write("triples.tsv", "".join("\t".join(triple) + "\n" for triple in triples))), **options
    )


def paths(finder, question, *context):
    return finder.spell(finder.columns([question], [context])["path_steps"])


@pytest.mark.parametrize("longest", [2, 5])
def test_paths_equal_the_plain_statement(finder_of, longest):
    generator, lengths = random.Random(longest), set()
    for _ in range(150):
        words = [f"w{number}" for number in range(generator.randint(2, 40))]
        triples = [
            (generator.choice("ABC"), *generator.choices(words, [1 / (1 + i) for i in range(len(words))], k=2))
            for _ in range(generator.randint(1, 200))
        ]
        question, context = generator.choices(words, k=3), generator.choices(words, k=generator.choice([0, 1, 2, 30]))
        found = paths(finder_of(triples, longest=longest), " ".join(question), " ".join(context))
        assert found == plain.Paths(triples).find(question, context, len(context), longest)
        lengths |= set(map(len, found))
    assert lengths == set(range(3, 2 * longest, 2))


def test_phrases_are_concepts_and_function_words_are_not(finder_of):
    finder = finder_of([("IsA", "ice_cream", "Dessert"), ("IsA", "ice cream", "the"), ("HasA", "the", "dessert")])
    assert paths(finder, "Is the Ice Cream cold?", "The dessert.") == [["ice cream", "IsA", "dessert"]]


def test_hubs_are_scored_once_however_many_paths_reach_them(finder_of):
    """Path by path, this tree has 10^10 leaves."""
    near, far = [f"near{n}" for n in range(200)], [f"far{n}" for n in range(1250)]
    triples = [("R", a, b) for heads, tails in [(near, near + far), (far, near)] for a in heads for b in tails]
    assert len(paths(finder_of(triples), "near0", " ".join(near))) == 16


ASSERTIONS = (
    '/a/[/r/IsA/,/c/en/ice_cream/n/,/c/en/dessert/]\t/r/IsA\t/c/en/ice_cream/n\t/c/en/dessert\t{"weight": 1.0}\n'
    '/a/[/r/IsA/,/c/fr/glace/,/c/en/dessert/]\t/r/IsA\t/c/fr/glace\t/c/en/dessert\t{"weight": 1.0}\n'
    '/a/[/r/ExternalURL/,/c/en/ice/,/http://x/]\t/r/ExternalURL\t/c/en/ice\thttp://x\t{"weight": 1.0}\n'
)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(ASSERTIONS.encode(), mtime=0),  # the bytes are in the test's id, which xdist compares
        "IsA\tice cream\tdessert",
        "\ufeffHead;Relation;Tail\r\nIce cream;IsA;dessert\r\n",
    ],
)
def test_the_official_file_and_a_table_read_alike(write, content):
    concepts, relations, triples = read_conceptnet(write("conceptnet", content))
    assert (concepts, relations, triples.tolist()) == (["dessert", "ice cream"], ["IsA"], [[1, 0, 0]])


def test_a_bad_line_is_located(write):
    with pytest.raises(InputError, match="conceptnet:2: expected"):
        read_conceptnet(write("conceptnet", "IsA\ta\tb\nIsA\tc\n"))


def test_columns_in_another_order_need_a_header(write):
    rows = "".join(f"thing {number}\tIsA\tthing\t0.5\n" for number in range(600))
    assert read_conceptnet(write("named", "head\trelation\ttail\tweight\n" + rows)).relations == ["IsA"]
    with pytest.raises(InputError, match="another order"):
        read_conceptnet(write("bare", rows.replace("\t0.5", "")))
