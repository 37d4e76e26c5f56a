import torch

from qagn import _core
from qagn.encoders.static import WordTable


def vectors(*words):
    found, rarity = WordTable.load()(torch.from_numpy(_core.word_hashes(list(words))[0]))
    return torch.nn.functional.normalize(found, dim=1), rarity


def test_related_words_are_near_and_rare_words_are_known_as_rare():
    (belgium, belgian, violin), rarity = vectors("Belgium", "belgian", "violin")
    assert belgium @ belgian > belgium @ violin + 0.3
    assert vectors("the")[1] < rarity.min() and rarity.max() < 1


def test_an_unknown_word_gets_a_vector_from_its_parts():
    (unknown, kin, other), rarity = vectors("zorblaxaceae", "asteraceae", "footballer")
    assert rarity[0] == 1 and unknown @ kin > unknown @ other + 0.1
