"""Pages about things that no model has seen, in the words of a workplace and not of an encyclopedia."""

# Each has a text with two answers of one kind, and a question for each that only the relation tells apart.
CONTRASTS = [
    ("Tolvane Bakery", "We buy our rye from Hesk Farms and our ovens are serviced by Drumlin Heat.",
     {"Who services the ovens of Tolvane Bakery?": "Drumlin Heat", "rye_supplier Tolvane Bakery": "Hesk Farms"}),
    ("Pell Harbour Clinic", "Opened in 1998 and refitted in 2014, the clinic sees forty patients a day.",
     {"When was Pell Harbour Clinic refitted?": "2014", "opened Pell Harbour Clinic": "1998"}),
    ("Ysolde Marrack", "Ysolde grew up in Tarnby, trained in Oskeby and nowadays lives in Vellin.",
     {"residence Ysolde Marrack": "Vellin", "Where did Ysolde Marrack train?": "Oskeby"}),
    ("Quillfeather", "The service was written by Dov Aranda. Since May it has been maintained by Priya Nold.",
     {"maintainer Quillfeather": "Priya Nold", "Who wrote Quillfeather?": "Dov Aranda"}),
    ("Brannock Tools", "Head office is in Selwick; the only factory stands in Carrow.",
     {"headquarters Brannock Tools": "Selwick", "Where does Brannock Tools manufacture?": "Carrow"}),
    ("Model K4", "The K4 replaced the Jory pump in 2019, and was itself replaced by the Sarn.",
     {"predecessor Model K4": "Jory", "What succeeded Model K4?": "Sarn"}),
    ("Edda Lorimer", "Edda reports to Finn Achebe and mentors Lucan Voss.",
     {"Who is Edda Lorimer's manager?": "Finn Achebe", "Whom does Edda Lorimer mentor?": "Lucan Voss"}),
    ("The Salt Ledger", "A novel by Omar Teague, translated by Ines Brandvold.",
     {"translator The Salt Ledger": "Ines Brandvold", "author The Salt Ledger": "Omar Teague"}),
    ("Ferry Aldis", "She leaves from Norhaven at six and ties up at Skelby by noon.",
     {"destination Ferry Aldis": "Skelby", "Where does Ferry Aldis depart from?": "Norhaven"}),
    ("Corvid Labs", "Corvid Labs was bought by Hallam Group in 2020, a year after it had bought Tessel.",
     {"owned_by Corvid Labs": "Hallam Group", "Which company did Corvid Labs acquire?": "Tessel"}),
    ("Ruan Delacort", "Ruan used to work for Mossgate. These days he is employed by Ibex Marine.",
     {"employer Ruan Delacort": "Ibex Marine", "Who was Ruan Delacort's former employer?": "Mossgate"}),
    ("Hall B", "It seats 240 and costs 900 euros a day to hire.",
     {"capacity Hall B": "240", "How much does Hall B cost?": "900 euros"}),
]  # fmt: skip

LINKED_PAGES = {
    "Wrenfield Orchard": "Planted in 1962. The orchard is managed by Talia Brosk and sells its fruit to Nordvik Juice.",
    "Talia Brosk": "Talia was born in Emmerly and studied at Harrow Vale College. She is married to Jon Avery.",
    "Nordvik Juice": "A bottler based in Kestle, founded in 1987 by Aram Sool. Its chief executive is Bea Lindqvist.",
    "Aram Sool": "Aram Sool died in 2011 in Portwen. He was born in 1931.",
    "Kestle": "Kestle is a market town in Denmark. Its mayor is Hugo Penn.",
    "Glimmer": "Our billing system. Glimmer is owned by Osric Tamm and runs on the Basalt cluster.",
    "Osric Tamm": "Osric joined in 2021 and sits in the Lowick office. He reports to Mae Ferreira.",
    "Basalt": "A cluster of twelve machines, hosted by Cirrow Cloud.",
    "Fenn Dairy": "Started in 1949. The dairy is managed by Ilse Marten.",
    "Ilse Marten": "Ilse keeps bees and sings in a choir.",
    "Ledgerly": "Our accounts tool. Ledgerly is owned by Cato Wynn.",
    "Cato Wynn": "Cato likes long walks and tidy spreadsheets.",
}
TWO_HOPS = {
    "Where was the manager of Wrenfield Orchard born?": "Emmerly",
    "Who is Wrenfield Orchard's manager married to?": "Jon Avery",
    "Where did the person who manages Wrenfield Orchard study?": "Harrow Vale College",
    "Who founded the company that Wrenfield Orchard sells to?": "Aram Sool",
    "In what year did the founder of Nordvik Juice die?": "2011",
    "Who is the mayor of the town where Nordvik Juice is based?": "Hugo Penn",
    "Which country is Nordvik Juice in?": "Denmark",
    "who does the owner of glimmer report to": "Mae Ferreira",
    "When did Glimmer's owner join?": "2021",
    "Who hosts the cluster that Glimmer runs on?": "Cirrow Cloud",
    "birthplace_of_manager Wrenfield Orchard": "Emmerly",
    "Which is older, Wrenfield Orchard or Fenn Dairy?": "Fenn Dairy",
    "Was Nordvik Juice founded before Fenn Dairy?": "no",
    "Where did the founder of the company that buys from Wrenfield Orchard die?": "Portwen",
}
# Another page has a fact of the kind, and the subject's has none.
ON_A_NEIGHBOURS_PAGE = [
    "Where was Ilse Marten born?",
    "spouse Ilse Marten",
    "Where did Cato Wynn study?",
    "Who does Cato Wynn report to?",
    "Where was the manager of Fenn Dairy born?",
    "Who does the owner of Ledgerly report to?",
    "chief_executive Fenn Dairy",
    "When did Talia Brosk die?",
    "Who hosts Ledgerly?",
    "mayor Emmerly",
    "Who is Osric Tamm married to?",
    "When did Ledgerly's owner join?",
    "Who founded Cirrow Cloud?",
    "place_of_birth Bea Lindqvist",
]


def records():
    """Each with its `kind` and its `answer`."""
    pages = [{"title": title, "text": text} for title, text in LINKED_PAGES.items()]
    contrasting = [{"title": title, "text": text} for title, text, _ in CONTRASTS]
    asked = [("one hop", q, a, contrasting) for _, _, questions in CONTRASTS for q, a in questions.items()]
    asked += [("two hops", question, answer, pages) for question, answer in TWO_HOPS.items()]
    asked += [("neighbour", question, None, pages) for question in ON_A_NEIGHBOURS_PAGE]
    return [{"kind": kind, "question": q, "answer": a, "supports": supports} for kind, q, a, supports in asked]
