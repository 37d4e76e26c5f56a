import pytest


def markdown(*rows):
    header, *body = (f"| {row} |" for row in rows)
    return "\n".join([header, "|--" * (header.count("|") - 1) + "|", *body])


def test_each_row_is_a_passage_and_an_empty_cell_states_nothing(said):
    assert said("Fleet.md", markdown("Boat | Skipper | Built", "Tern | | 1990", "Skua | Ana | n/a")) == [
        ("Tern", ["Fleet, Boat: Tern.", "Tern was built in 1990."]),
        ("Skua", ["Fleet, Boat: Skua.", "The skipper of Skua is Ana."]),
    ]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("Tern.md", markdown("Property | Value", "Skipper | Ana", "Owner | Bo", "Mate | -")),
        ("Tern.md", markdown(" | ", "Skipper | Ana", "Owner | Bo")),
        ("Tern.md", markdown("Skipper | Ana", "Owner | Bo")),
        ("Tern.html", "<table><tr><th colspan=2>Tern<tr><th>Skipper<td>Ana<tr><th>Owner<td>Bo</table>"),
        ("Tern.html", "<table><tr><th>Skipper<td>Ana<th>Owner<td>Bo</table>"),
        ("Tern.html", "<table><tr><td>Skipper:<td>Ana<tr><td>Owner:<td>Bo</table>"),
        ("Tern.html", "<dl><dt>Skipper<dd>Ana<dt>Owner<dd>Bo</dl>"),
        ("Tern.txt", "Skipper\tAna\nOwner\tBo"),
    ],
)
def test_labels_and_values_are_about_the_page(said, name, source):
    assert said(name, source) == [("Tern", ["The skipper of Tern is Ana.", "The owner of Tern is Bo."])]


@pytest.mark.parametrize(
    ("source", "title", "line"),
    [
        (markdown("Boat | Skipper", "Tern | Ana", "Skua | Bo"), "Tern", "The skipper of Tern is Ana."),
        (markdown("# | Boat | Skipper", "1 | Tern | Ana"), "Tern", "The skipper of Tern is Ana."),
        (markdown("Role | Name", "Skipper | Ana"), "Ana", "The role of Ana is Skipper."),
        (markdown("Surname | First name | Boat", "Lee | Ana | Tern"), "Ana Lee", "The boat of Ana Lee is Tern."),
        (markdown("Berth | Boat", "12 | Tern"), "Berth 12", "The boat of Berth 12 is Tern."),
        (markdown(" | Tern | Skua", "Length | 9 m | 7 m"), "Tern", "The length of Tern is 9 m."),
        (markdown(" | Owner | Mate", "Tern | Ana | Bo"), "Tern", "The mate of Tern is Bo."),
        (markdown("Boat | Crew | Mate", "Tern | Ana<br>Bo | "), "Tern", "The crew of Tern is Ana, Bo."),
        ("<table><tr><td>Tern<td>Ana<td>1990<tr><td>Skua<td>Bo<td>1991</table>", "Tern", "Tern: 1990."),
    ],
)
def test_finds_the_subject(said, source, title, line):
    first_title, lines = said("Fleet.md", source)[0]
    assert (first_title, lines[-1]) == (title, line)


def test_merged_cells_hold_for_all_that_they_cover(said):
    table = """<table><caption>Boats</caption>
        <tr><th rowspan=2>Boat<th rowspan=2>Port<th colspan=2>Engine<tr><th>Maker<th>Power
        <tr><th colspan=4>Tugs
        <tr><td>Tern<td rowspan=2>Oban<td><td>90 kW<tr><td>Skua<td>Volda<td></table>"""
    assert said("Fleet.html", table) == [
        (
            "Tern",
            ["Fleet, Boats, Tugs, Boat: Tern.", "The port of Tern is Oban.", "The engine power of Tern is 90 kW."],
        ),
        (
            "Skua",
            ["Fleet, Boats, Tugs, Boat: Skua.", "The port of Skua is Oban.", "The engine maker of Skua is Volda."],
        ),
    ]
