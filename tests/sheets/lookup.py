"""A plugin that answers from lines such as "operator: Renn Brothers" on the subject's page, and notes its queries."""

import re

from msgspec.structs import replace

import qagn
from qagn.errors import RecordError
from qagn.records.rows import Evidence


class Lookup(qagn.System, kind="lookup"):
    needs_candidates = False
    searches_corpus = True
    chunk_scale = 1 / 256

    def ready(self, runtime):
        self.corpus, self.asked, self.stop_at = runtime.corpus, [], None

    def answer(self, batch, options):
        if self.stop_at in [record.query for record in batch.records]:
            raise KeyboardInterrupt
        self.asked += [record.query for record in batch.records]
        return list(map(self.look_up, batch.records))

    def look_up(self, record):
        asked = re.fullmatch(r"What is the (.*) of (.*)\?", record.query)
        relation, subject = asked.groups() if asked else (record.relation.replace("_", " "), record.subject)
        if relation == "broken":
            return record.refuse(RecordError("too_large", "it is too large"))
        for page in map(self.corpus.passage, self.corpus.titled(subject)):
            if found := re.search(rf"^{re.escape(relation)}: (.*)$", page.text, re.MULTILINE):
                read = replace(record, supports=(page.text,), documents=(page.document,))
                evidence = [Evidence.at(read, 0, *found.span(1))]
                return qagn.Answer([qagn.Ranked(found[1], 0.75)], evidence=evidence, basis="stated")
        return qagn.Answer([qagn.Ranked("a guess", 0.1)], basis="guessed")
