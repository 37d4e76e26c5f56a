import pytest


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.md", "---\ntitle: 1.10\n---\n# Other\nDeep.", "1.10"),
        ("a.md", '+++\ntitle = "Dock Nine"\n+++\nDeep.', "Dock Nine"),
        ("a.md", "\ufeffDock *Nine*\r\n====\r\nDeep.", "Dock Nine"),
        ("a.md", "## Dock Nine\nDeep.\n### Cranes\nTwo.", "Dock Nine"),
        ("Dock_Nine.md", "## Cranes\nTwo.\n## Berths\nSix.", "Dock Nine"),
        ("dock-nine.md", "# Overview\nDeep.", "dock nine"),
        ("Jean-Luc.txt", "Dear Sam\n\nDeep.", "Jean-Luc"),
        ("scan_0042.txt", "Dock Nine\n\nDeep.", "Dock Nine"),
        ("Docks/README.md", "Deep.", "Docks"),
        ("Docks/index.html", "<p>Deep.", "Docks"),
        ("a.html", "<title>Dock Nine | Wiki</title><p>Deep.", "Dock Nine"),
        ("Dock Nine 0123456789abcdef0123456789abcdef.md", "Deep.", "Dock Nine"),
    ],
)
def test_titles(said, name, content, title):
    assert said(name, content)[0][0] == title


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (
            "---\nheadOffice: NO\ncode: 007\nlayout: wide\nowner:\n---",
            ["The head office of Dock is NO.", "The code of Dock is 007."],
        ),
        ("---\nrun_by: [[Ana]]\nbuilt: 1974-05-02\n---", ["Dock is run by Ana.", "Dock was built on 1974-05-02."]),
        (
            "---\nsite: {city: Oban}\ntags: [a, b]\n---",
            ["The site city of Dock is Oban.", "The tags of Dock are a and b."],
        ),
        ("Retired: after the 2019 flood", ["Dock, retired: after the 2019 flood."]),
        (
            "**Owner:** Ana\nVAT ID: 12\nDeputy:\nCity: Oban",
            ["The owner of Dock is Ana.", "The VAT ID of Dock is 12.", "The city of Dock is Oban."],
        ),
        ("The plan is simple: we sell\nthe boat.", ["The plan is simple: we sell the boat."]),
        ("Note: Keys are with Ana", ["Note: Keys are with Ana."]),
        ("## Owner\nAna", ["The owner of Dock is Ana."]),
        ("## Products\n- Salt\n- Ice\n- Rope", ["The products of Dock are Salt, Ice and Rope."]),
        ("## United States\n- Ana\n- Bo", ["Dock, United States: Ana and Bo."]),
        ("## North Quay\n- Owner: Ana", ["The owner of Dock (North Quay) is Ana."]),
        ("We ship:\n- Salt\n- Ice", ["Dock: We ship: Salt and Ice."]),
        ("- Suppliers\n  - Arno, Inc\n  - Bo", ["The suppliers of Dock are Arno, Inc; Bo."]),
        ("- [x] Dredge\n- [ ] Paint", ["Dock: Dredge (done) and Paint (to do)."]),
        ("## History\nIt opened late.\n## Closed in 1990", ["Dock, History: It opened late.", "Closed in 1990"]),
    ],
)
def test_structure_becomes_statements_about_the_page(said, source, lines):
    assert said("Dock.md", source) == [("Dock", lines)]
