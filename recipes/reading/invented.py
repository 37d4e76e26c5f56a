"""Questions on small invented wikis, in which only the wording says which candidate is right."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from qagn.corpus.facts import Fact
from recipes.reading.phrasebook import KINDS, Relation, any_relations, made_relations, written_relations
from recipes.reading.sentences import Statement, Status, Thing, Writer

Question = dict[str, Any]
_Asked = tuple[str, Thing, list[Thing], set[Thing]]  # the relation or question, subject, answers, and no rivals

# Half the names are real ones, put in false places, so that neither kind of name can be told by heart.
_REAL_NAMES = {
    "person": "cast_member spouse director",
    "firm": "owned_by employer production_company manufacturer",
    "team": "member_of_sports_team",
    "school": "educated_at",
    "place": "place_of_birth headquarters_location",
    "region": "contains_administrative_territorial_entity",
    "country": "country",
    "building": "home_venue",
    "work": "notable_works follows",
    "product": "platform operating_system programming_language",
    "event": "participant_of",
    "prize": "award_received",
    "river": "tributary located_next_to_body_of_water",
    "occupation": "occupation",
    "instrument": "instrument",
    "language": "languages_spoken_or_written",
    "genre": "genre",
    "material": "material_used product_or_material_produced",
}
_ENDINGS = {
    "firm": ["", "", "Group", "Ltd", "Systems", "Works", "Industries", "& Co", "Bank", "Logistics", "Media"],
    "team": ["United", "Athletic", "", "City"],
    "school": ["University", "College", "Institute", "School"],
    "building": ["Bridge", "Tower", "Hall", "Castle", "House", "Station", "Arena"],
    "product": ["", "", "", "2", "Pro", "X1"],
    "event": ["Cup", "Festival", "Open"],
    "prize": ["Prize", "Medal", "Award"],
    "river": ["", "River", "Lake"],
    "region": ["", "", "", "Province", "County"],
}
_MONTHS = ["January", "March", "April", "June", "August", "October", "December"]
_SUBJECTS = ["person"] * 7 + ["firm"] * 5 + ["building", "work", "product"] * 3 + ["team", "event", "place", "river"]
_SUBJECTS += ["school", "region"]
_UNSTATED = 0.25  # the share of questions


class Inventor:
    def __init__(self, facts: list[Fact], nouns: list[str], participles: list[str], seed: int) -> None:
        self._generator = generator = random.Random(seed)
        self._pick, self._writer, self._nouns = generator.choice, Writer(generator, nouns, participles), nouns
        objects = defaultdict(list)
        for fact in facts:
            if "," not in fact.object and "(" not in fact.object and "{" not in fact.object:
                objects[fact.relation].append(fact.object)
        self._real = {
            kind: [n for r in relations.split() for n in objects[r]] for kind, relations in _REAL_NAMES.items()
        }
        self._real = {kind: names if kind == "country" else sorted(set(names)) for kind, names in self._real.items()}
        sources = written_relations(), made_relations(), any_relations(nouns, participles, generator)
        # By source and type of subject: each relation, with whether it runs backwards and the other end's type.
        self._relations: list[dict[str, list[tuple[Relation, bool, str]]]] = [defaultdict(list) for _ in sources]
        for by_type, relations in zip(self._relations, sources, strict=True):
            for relation in relations:
                for subject in relation.of:
                    for kind in (subject if kind == "same" else kind for kind in relation.objects):
                        by_type[subject].append((relation, False, kind))
                        if kind in KINDS and (relation.does or relation.nouns) and relation.inverse:
                            by_type[kind].append((relation, True, subject))

    def _chance(self, probability: float) -> bool:
        return self._generator.random() < probability

    def _word(self) -> str:
        if self._chance(0.15):
            return self._pick(self._nouns).capitalize()
        onsets, codas = "b br c d dr f g h j k l m n p qu r s st t tr v w z", "n l r s th x ck nd m   "
        syllables = [self._pick(onsets.split()) + self._pick("aeiou") for _ in range(self._pick([1, 2, 2, 3]))]
        return ("".join(syllables) + self._pick(codas.split(" "))).capitalize()

    def _thing(self, kind: str) -> Thing:
        if kind == "date":
            year = self._generator.randint(1700, 2030)
            day, month = self._generator.randint(1, 28), self._pick(_MONTHS)
            name = self._pick(
                [f"{year}"] * 4 + [f"{day} {month} {year}", f"{month} {day}, {year}", f"{year}-04-{day:02}"]
            )
        elif kind == "number":
            name = f"{self._generator.randint(2, 10 ** self._generator.randint(2, 5)):,}"
        elif kind not in KINDS or self._chance(0.6 if kind == "country" else 0.35):
            name = self._pick(self._real[kind])
        else:
            words = 2 if kind == "person" or (kind == "work" and self._chance(0.7)) or self._chance(0.12) else 1
            name = " ".join([*(self._word() for _ in range(words)), self._pick(_ENDINGS.get(kind, [""]))]).strip()
        pronouns = (
            self._pick([("he", "him", "his"), ("she", "her", "her")]) if kind == "person" else ("it", "it", "its")
        )
        # What a thing is called says nothing of what is stated about it.
        is_any_noun = kind in ("building", "firm", "product", "work") and self._chance(0.25)
        thing = Thing(name, kind, self._pick(self._nouns if is_any_noun else KINDS.get(kind, [kind])), pronouns)
        if any(name.lower() in other.name.lower() or other.name.lower() in name.lower() for other in self._things):
            return self._thing(kind)
        self._things.append(thing)
        return thing

    def _add_fact(self, thing: Thing, wanted: str | None = None, like: Statement | None = None) -> Statement | None:
        """One whose object is of the `wanted` type if there is any, and of a family that the thing has none of."""
        source = self._generator.choices(self._relations, [0.76, 0.15, 0.09])[0]
        options = source[thing.type] or self._relations[0][thing.type]
        taken = {fact.relation.family for fact in thing.facts} | self._inherited.get(thing, set())
        for attempt in range(30 if options else 0):
            relation, backwards, kind = self._pick(options)
            if like:
                relation, backwards, kind = like.relation, like.backwards, like.object.type
            fits = (kind == wanted or not wanted or attempt > 20) and (not backwards or like or self._chance(0.35))
            if fits and relation.family not in taken:
                thing.facts.append(fact := Statement(relation, self._thing(kind), backwards=backwards))
                self._inherited[fact.object] = {relation.family}
                return fact
        return None

    def _add_contrast(self, thing: Thing, fact: Statement) -> None:
        draw, relation, kind = self._generator.random(), fact.relation, fact.object.type
        status: Status | None = "denied" if draw < 0.08 else "unsure" if draw < 0.1 else None
        if 0.1 <= draw < 0.28 and relation.changes:
            status, fact.is_current = "former", True
        if status:
            thing.facts.append(Statement(relation, self._thing(kind), status, fact.backwards))
            if self._chance(0.15):
                thing.facts.remove(fact)
                self._things.remove(fact.object)
        elif 0.28 <= draw < 0.31:
            fact.instead_of = self._thing(kind)
        elif (
            draw > 0.45 and kind == thing.type and relation.inverse and not set(relation.inverse) & set(relation.names)
        ):
            thing.facts.append(Statement(relation, self._thing(kind), backwards=not fact.backwards))

    def _place(self, place: Thing) -> None:
        """Put it in a country, by way of a region or not."""
        if place.type == "place" and self._chance(0.3):
            place.within = self._thing("region")
            self._place(place.within)
        else:
            place.within = self._thing("country")
        if place.type == "place" and place.within.type == "country" and not place.facts and self._chance(0.2):
            place.beside_country = place is not self._things[0]
        place.has_page = not place.beside_country

    def _locate(self, thing: Thing) -> None:
        """Where a thing is, is the commonest of statements."""
        options = [relation for relation, _, kind in self._relations[0][thing.type] if kind == "place"]
        relation = next(relation for relation in options if relation.family == "located")
        thing.facts.append(Statement(relation, self._thing(self._pick(["place"] * 3 + ["country"]))))

    def _world(self) -> Thing:
        self._things: list[Thing] = []
        self._inherited: dict[Thing, set[str]] = {}  # the families of facts that other pages state of each
        home = self._thing(self._pick(_SUBJECTS))
        home.has_page, wanted = True, self._pick([None, "place", "place", "person", "person", "firm", "date"])
        if home.type in ("building", "school", "firm", "event") and self._chance(0.3):
            self._locate(home)
        for _ in range(self._generator.randint(not home.facts, 5 - 2 * len(home.facts))):
            fact = self._add_fact(home, wanted if self._chance(0.75) else None)
            wanted = fact.object.type if fact and not wanted else wanted
        for fact in list(home.facts):
            self._add_contrast(home, fact)
        if self._chance(0.3):  # one that would do as an answer, were it not for the wording
            home.passing.append(self._thing(self._pick(["country", *(fact.object.type for fact in home.facts)])))
        shared = None
        for neighbour in [fact.object for fact in home.facts if fact.object.type in KINDS and self._chance(0.6)][:3]:
            neighbour.has_page = self._chance(0.85)
            if neighbour.type not in ("place", "region") or self._chance(0.4):
                for number in range(self._generator.randint(1, 2) if neighbour.has_page else 1):
                    like = shared[1] if shared and shared[0] == neighbour.type and number == 0 else None
                    if (fact := self._add_fact(neighbour, self._pick([None, "place", "country"]), like)) and not shared:
                        shared = neighbour.type, fact
        for thing in list(self._things):
            near = thing is home or any(fact.object is thing for fact in home.facts)
            if (
                thing.type in ("place", "region")
                and (thing.has_page or not thing.facts)
                and self._chance(0.25 + 0.45 * near)
            ):
                self._place(thing)
        return home

    def _names(self, fact: Statement) -> list[str]:
        names = fact.relation.inverse if fact.backwards else fact.relation.names
        return names[:1] + names

    def _hop(self, fact: Statement) -> str:
        nouns = fact.relation.roles if fact.backwards else fact.relation.nouns
        names = [noun.lower().replace(" ", "_").replace("-", "_") for noun in nouns]
        return self._pick(names + ([] if fact.backwards else fact.relation.hop * 2) or self._names(fact))

    def _relation(self, fact: Statement) -> str:
        """A name, or an English question with {} for the subject."""
        nouns = fact.relation.roles if fact.backwards else fact.relation.nouns
        if self._chance(0.12):
            word = "Who" if fact.object.type == "person" else "What"
            forms = [
                form for noun in nouns[:2] for form in (f"{word} is the {noun} of {{}}?", f"{word} is {{}}'s {noun}?")
            ]
            verbs = fact.relation.says if fact.backwards else fact.relation.does
            forms += [f"{word} {verb}?" for verb in verbs[:2]] + ([] if fact.backwards else fact.relation.asks * 2)
            if forms:
                return self._pick(forms)
        return self._hop(fact) if nouns and self._chance(0.15) else self._pick(self._names(fact))

    def _composed(self, first: str, last: str) -> str:
        if "{}" in last:
            return last.format(self._pick([f"the {first} of {{}}"] * 3 + [f"{{}}'s {first}"]).replace("_", " "))
        return self._pick([f"{last}_of_{first}"] * 2 + [f"{first}_{last}"] * 2 + [f"{last}_of_the_{first}"])

    def _holders(self, place: Thing) -> list[Thing]:
        return [place.within, *self._holders(place.within)] if place.within else []

    def _where(self, holder: Thing, first: str = "") -> str:
        word = "country" if holder.type == "country" else holder.kind
        if first:
            return self._composed(first, f"In which {word} is {{}}?" if self._chance(0.08) else word)
        forms = [word] * 8 + [f"Which {word} is {{}} in?", f"In what {word} is {{}} located?", f"located_in_{word}"]
        return self._pick(forms)

    def _stated(self, thing: Thing) -> Iterator[_Asked]:
        for holder in self._holders(thing):
            yield self._where(holder), thing, [holder], set()
        if thing.within:
            names = ["located_in_the_administrative_territorial_entity", "located_in", "location", "part_of"]
            yield self._pick(names), thing, [thing.within], set(self._holders(thing))
        for fact in thing.facts:
            other, relation = fact.object, fact.relation
            if fact.status == "former":
                yield f"{self._pick(['former', 'previous'])}_{self._hop(fact)}", thing, [other], set()
            if fact.status != "holds":
                continue
            located = relation.family == "located" and not fact.backwards
            true_too = set(self._holders(other)) if located or other.beside_country else set()
            yield from [(self._relation(fact), thing, [other], true_too) for _ in range(2)]
            if located and other.type == "country":
                yield from [(self._where(other), thing, [other], set())] * 4
            if relation.inverse and self._chance(0.6):
                yield self._relation(Statement(relation, thing, backwards=not fact.backwards)), other, [thing], set()
            for holder in self._holders(other) if not fact.backwards else []:
                yield self._where(holder, self._hop(fact)), thing, [holder], set()
                if located:
                    yield from [(self._where(holder), thing, [holder], set())] * 2
                elif (said := relation.says[:1]) and said[0].startswith("was ") and said[0].endswith(" in {}"):
                    word = "country" if holder.type == "country" else holder.kind
                    yield f"In which {word} was {{}} {said[0][4:-6]}?", thing, [holder], set()
            for second in (second for second in other.facts if second.status == "holds"):
                holders = set(self._holders(second.object))
                yield from [
                    (self._composed(self._hop(fact), self._relation(second)), thing, [second.object], holders)
                ] * 2
                for holder in holders if second.relation.family == "located" and not second.backwards else []:
                    yield self._where(holder, self._hop(fact)), thing, [holder], set()

    def _unstated(self, thing: Thing) -> Iterator[_Asked]:
        """The answers here are the candidates that tempt."""
        own = {fact.relation.family for fact in thing.facts if fact.status == "holds"} | self._inherited.get(
            thing, set()
        )
        for other in self._things:
            for fact in other.facts:
                if fact.relation.family not in own and fact.object is not thing:
                    # A name of several words may be misread as a chain that leads there.
                    name = self._relation(fact)
                    yield from [(name, thing, [fact.object], set())] * (1 + (other is not thing and "_" in name))
        if not thing.within and thing.type != "person" and own.isdisjoint({"located", "country_of_origin"}):
            abroad = [*thing.passing, *(fact.object for fact in thing.facts)]
            yield from [(self._where(other), thing, [other], set()) for other in abroad if other.type == "country"] * 3
        for fact in thing.facts:
            relation, other = fact.relation, fact.object
            turned = Statement(relation, other, backwards=not fact.backwards)
            one_way = relation.inverse and not set(relation.inverse) & set(relation.names)
            if (
                one_way
                and sum(f.relation is relation for f in thing.facts) == 1
                and relation.family not in self._inherited.get(thing, ())
            ):
                yield self._relation(turned), thing, [other], set()
            if "located" not in own and not thing.within and thing.type != "person":
                yield from ((self._where(holder), thing, [holder], set()) for holder in self._holders(other))
            # Another relation to the same type of thing, alone and as a first hop.
            unsaid, backwards, kind = self._pick(self._relations[0][thing.type] or [(relation, False, "")])
            if unsaid.family not in own and (kind == other.type or self._chance(0.2)):
                missing = Statement(unsaid, other, backwards=backwards)
                yield self._relation(missing), thing, [other], set()
                for second in other.facts:
                    yield self._composed(self._hop(missing), self._relation(second)), thing, [second.object], set()
                for holder in self._holders(other):
                    yield self._where(holder, self._hop(missing)), thing, [holder], set()

    def _supports(self, home: Thing) -> list[Any]:
        titled, pages = self._chance(0.2), [thing for thing in self._things if thing.has_page]
        named = not titled or self._chance(0.3)
        passing = [thing for thing in self._things if thing.type in KINDS]
        texts = [self._writer.page(t, [o for o in passing if o is not t], named=named) for t in pages]
        if titled:
            return [{"title": thing.name, "text": text} for thing, text in zip(pages, texts, strict=True)]
        if self._chance(0.12):
            joint = "\n" if any("\n" in text for text in texts) else " "  # a field has no full stop to end it
            return [joint.join(texts if self._chance(0.6) else self._generator.sample(texts, len(texts)))]
        if self._chance(0.02):
            return [text.lower() for text in texts]
        return texts

    def questions(self) -> Iterator[Question]:
        """Without end, a few to a wiki."""
        while True:
            home = self._world()
            supports = self._supports(home)
            for _ in range(3):
                stated = not self._chance(_UNSTATED)
                thing = home if self._chance(0.8) else self._pick(self._things)
                asked = list(self._stated(thing) if stated else self._unstated(thing)) if thing.type in KINDS else []
                if asked:
                    yield self._question(*self._pick(asked), stated=stated) | {"supports": supports}

    def _question(
        self, relation: str, subject: Thing, answers: list[Thing], true: set[Thing], *, stated: bool
    ) -> Question:
        others = [
            thing for thing in self._things if thing is not subject and thing not in answers and thing not in true
        ]
        if answers[0].type in ("country", "region"):  # nothing would say that a place with no page is no country
            others = [t for t in others if t.type != "place" or t.has_page or t.beside_country or self._chance(0.3)]
        others.sort(key=lambda thing: self._generator.random() - 0.8 * (thing.type == answers[0].type))
        candidates = [*answers, *others[: self._generator.randint(1, 4)]]
        if len(candidates) < 2 or self._chance(0.15):
            candidates.append(self._thing(answers[0].type))
            self._things.pop()
        asked = (
            {"question": relation.format(subject.name)} if "{}" in relation else {"query": f"{relation} {subject.name}"}
        )
        answer = answers[0] if stated else self._pick(candidates)
        names = sorted(thing.name for thing in candidates)
        return asked | {"candidates": names, "answer": answer.name, "stated": stated, "constructed": True}
