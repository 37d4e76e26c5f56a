import gzip
import json

import pytest

from qagn.corpus.construct import Construction, construct
from qagn.corpus.facts import Fact, read_facts
from qagn.corpus.index import Corpus
from qagn.corpus.titles import Pages
from qagn.errors import InputError

DOCUMENTS = {
    "Old Mill (museum)": "Old Mill is a museum in Brightwater, beside the Sable River.",
    "Brightwater": "Brightwater is a town in Northland. It trades with Port Ash.",
    "Sable River": "The Sable River is a river that rises near Port Ash.",
    "Port Ash": "Port Ash is a harbour in Eastmark, once ruled from Far Keep.",
    "Far Keep": "Far Keep is a castle in Westhold.",
    "Elsewhere": "Elsewhere is a village in Southmoor.",
}
FACTS = [
    Fact("Old Mill (museum)", "country", "Northland"),
    Fact("Port Ash", "country", "Eastmark"),
    Fact("Far Keep", "country", "Westhold"),
    Fact("Elsewhere", "country", "Southmoor"),
]
PLAIN = Construction(direct=0, hidden=0, sentences=0, thinning=False)


@pytest.fixture
def corpus(write):
    return write("corpus.jsonl", [{"title": title, "text": text} for title, text in DOCUMENTS.items()])


def test_a_question_has_the_objects_within_two_hops_and_the_texts_on_the_way(corpus):
    (question,) = construct(Corpus(corpus), FACTS, PLAIN)
    assert (question["query"], question["answer"]) == ("country old mill", "northland")
    assert question["candidates"] == ["eastmark", "northland"]
    assert set(question["supports"]) == {DOCUMENTS[t] for t in ("Old Mill (museum)", "Brightwater", "Port Ash")}


def test_other_true_answers_are_no_distractors(corpus):
    assert not list(construct(Corpus(corpus), [*FACTS, Fact("Old Mill (museum)", "country", "Eastmark")], PLAIN))


def test_an_answer_recurs_no_more_than_its_cap(write):
    documents = DOCUMENTS | {f"Mill {name}": f"Mill {name} is in Brightwater." for name in "ABCDE"}
    corpus = Corpus(write("corpus.jsonl", [{"title": title, "text": text} for title, text in documents.items()]))
    facts = FACTS + [Fact(f"Mill {name}", "country", "Northland") for name in "ABCDE"]
    assert len(list(construct(corpus, facts, Construction(**vars(PLAIN) | {"per_answer": 3})))) == 3


def test_the_command_takes_a_folder_and_a_spreadsheets_csv(cli, write):
    for title, text in DOCUMENTS.items():
        write(f"texts/{title}.txt", text)
    write("facts.csv", "\ufeffObject;Subject;Relation\r\n" + "".join(f"{o};{s};Country\r\n" for s, _, o in FACTS))
    questions = cli.rows("construct", "--corpus", "texts", "--facts", "facts.csv")
    assert ("country old mill", "northland") in [(question["query"], question["answer"]) for question in questions]


def test_the_index_notices_a_changed_corpus(corpus):
    assert Pages(Corpus(corpus)).find("old  MILL") == 0 and Pages(Corpus(corpus)).find("new mill") is None
    with corpus.open("a") as file:
        print(json.dumps({"title": "New Mill", "text": "It is near Port Ash."}), file=file)
    pages = Pages(Corpus(corpus))
    assert pages.linked(pages.find("new mill")).links == [3]


@pytest.mark.parametrize(
    "content",
    [
        b'subject\trelation\tobject\n"Al" Lee\tborn in\tParis, Texas\n',
        b'subject\trelation\tobject\r\n"""Al"" Lee"\tborn_in\t"Paris, Texas"\r\n\t\t\r\n',
        b'My facts,,\n\n"subject", "relation", "object"\n"""Al"" Lee", Born In, "Paris, Texas"',
        gzip.compress(b'id;object;relation;subject\n1;Paris, Texas;born_in;"""Al"" Lee"\n', mtime=0),
    ],
)
def test_facts_are_read_as_programs_and_spreadsheets_save_them(write, content):
    assert read_facts(write("facts", content)) == [Fact('"Al" Lee', "born_in", "Paris, Texas")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b,c\n", "facts:1: no header"),
        (b"subject,relation,object\na,b,Paris, Texas\n", "facts:2: more cells"),
        (b"subject,relation,object\na,b,c\na,,c\n", "facts:3: the relation is empty"),
        (b"subject,relation,object\na,b,caf\xe9\n", "not UTF-8"),
    ],
)
def test_bad_facts_are_located(write, content, message):
    with pytest.raises(InputError, match=message):
        read_facts(write("facts", content))


def test_completion_questions_keep_to_the_cap_on_an_answer(cli, write):
    documents = DOCUMENTS | {f"Mill {name}": f"Mill {name} is in Brightwater." for name in "BCDEF"}
    corpus = write("corpus.jsonl", [{"title": title, "text": text} for title, text in documents.items()])
    facts = FACTS + [Fact(f"Mill {name}", "country", "Northland") for name in "BCDEF"]
    write("facts.csv", "".join(",".join(fact) + "\n" for fact in [Fact._fields, *facts]))
    arguments = ["construct", "--completion", "--corpus", corpus, "--facts", "facts.csv"]
    assert (len(cli.rows(*arguments)), len(cli.rows(*arguments, "--per-answer", 2))) == (6, 2)
