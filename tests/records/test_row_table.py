"""Frames in, and a table out."""

import pytest

import qagn

pandas, polars, arrow = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])

SUPPORTS = ["Belém Tower is a fortress in Lisbon.", "Lisbon is the capital of Portugal."]
COLUMNS = {
    "id": [7, 8],
    "query": ["country Belém Tower", None],
    "candidates": [["Spain", "Portugal"]] * 2,
    "supports": [SUPPORTS] * 2,
}


def dataset(columns):
    return pytest.importorskip("datasets").Dataset.from_dict(columns)


FORMS = {
    "pandas": pandas.DataFrame,
    "polars": polars.DataFrame,
    "arrow": arrow.table,
    "dataset": dataset,
    "batch": dict,
}


@pytest.fixture(scope="module")
def retriever():
    return qagn.Retriever(device="cpu")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_predict_and_retrieve_take_any_frame(predictor, retriever, form):
    table = predictor.predict(form(COLUMNS), explain=True).to_dict()
    assert (table["id"], table["answer"], table["code"]) == ([7, 8], ["Portugal", None], [None, "missing_query"])
    assert table["sentence"] == [" | ".join(SUPPORTS), None]
    found = retriever.retrieve(form(COLUMNS), top_k=1).to_dict()
    assert found["passages"][0][0]["text"] in SUPPORTS and found["code"] == [None, "missing_query"]


def test_one_record_is_not_taken_for_a_batch(predictor):
    with pytest.raises(TypeError, match="put a single one in a list"):
        predictor.predict({name: values[0] for name, values in COLUMNS.items()})


def test_a_pandas_table_lines_up_with_the_frame_that_it_came_from(predictor):
    frame = pandas.DataFrame(COLUMNS, index=[30, 10])
    frame["found"] = predictor.predict(frame).to_pandas()["answer"]
    assert frame["found"].tolist() == ["Portugal", None]
    next(rows := predictor.predict(frame))
    assert rows.to_pandas().index.tolist() == [10]


def test_polars_and_arrow_tables_have_the_same_types_whatever_the_answers(predictor, retriever):
    good = {"id": 1, "query": "built Orvale", "candidates": [1871, "never"], "supports": ["Orvale was built in 1871."]}
    for method in ("to_arrow", "to_polars"):
        for ask in (predictor.predict, retriever.retrieve):
            assert getattr(ask([good]), method)().schema == getattr(ask([{"id": 2}]), method)().schema
    mixed = [good, good | {"id": "a"}]
    assert predictor.predict(mixed).to_polars().select("id", "answer").rows() == [("1", "1871"), ("a", "1871")]
    assert len(predictor.predict([]).to_pandas()) == predictor.predict([]).to_arrow().num_rows == 0


def test_a_batched_map_adds_the_answers_to_a_dataset(predictor):
    mapped = dataset(COLUMNS).map(lambda batch: predictor.predict(batch).to_arrow(), batched=True, batch_size=1)
    assert list(mapped["answer"]) == ["Portugal", None] and list(mapped["code"]) == [None, "missing_query"]
