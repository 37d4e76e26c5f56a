// The chosen question.
const BASES = {
  stated: "the evidence says it",
  inferred: "a chain of supports joins the subject to it, but none says it",
  guessed: "only names and statistics speak for it",
  none: "the documents give no answer",
};
const VERDICTS = {right: "✓ right", wrong: "✗ wrong"};
const RANKS_SHOWN = 8;
const modelName = () => overview.foreign ? `another model, ${overview.model},` : overview.model;

// A row is [name, share, whether it is gold].
function shareTable(heading, shareHeading, rows) {
  return make("table", {},
    make("thead", {}, make("tr", {}, make("th", {scope: "col"}, heading), make("th", {scope: "col", colspan: 2}, shareHeading))),
    make("tbody", {}, rows.map(([name, share, isGold]) => make("tr", {},
      make("td", {class: "name"}, name, isGold && [" ", make("mark", {class: "as-gold number"}, "gold")]),
      make("td", {class: "number"}, percent(share)),
      make("td", {}, make("div", {class: "bar", style: `width:${100 * share}px`}))))));
}

function rankingSection(question, {ranking}) {
  const goldIsMissing = question.state === "wrong" && question.gold.length && !ranking.some(([, , isGold]) => isGold);
  const rows = ranking.map(([name, ...rest], place) => [`${place + 1}. ${name}`, ...rest]).filter(([, , isGold], place) => place < RANKS_SHOWN || isGold);
  return ranking.length && make("section", {id: "ranking"}, make("h3", {}, "Ranking"), shareTable("Candidate", "Probability", rows),
    rows.length < ranking.length && soft(`The row ranks ${whole(ranking.length)} in all.`),
    goldIsMissing && soft(`The gold answer is not among the ${whole(ranking.length)} that the row ranks.`));
}

function factsOf(question) {
  const {error, state, basis, probability, gold} = question;
  const facts = [
    error && ["Error", make("span", {class: "error"}, error.cause)],
    error?.code && ["Code", String(error.code)],
    error && ["Place", `${error.file ?? "the input"}, line ${error.line}`],
    !error && question.retrieved === undefined && ["Answer", [make("b", {}, question.answer ?? "(blank)"), " ", make("span", {class: `${state} number`}, VERDICTS[state])]],
    question.needed?.length && ["Found", `${question.needed.filter(Boolean).length} of the ${counted(question.needed.length, "passage")} that it needs`],
    (gold.length || (state in VERDICTS && !question.needed)) && ["Gold", gold.join(" | ") || "(blank): the documents are silent"],
    probability !== null && ["Probability", [number(percent(probability)), basis === "none" && " that there is no answer"]],
    basis && ["Basis", Object.hasOwn(BASES, basis) ? `${basis}: ${BASES[basis]}` : basis],
  ];
  return make("dl", {}, facts.filter(Boolean).map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

let lastPack = {};
async function detailOf({detail}) {
  if (!detail) return null;
  if (lastPack.number !== detail[0]) lastPack = {number: detail[0], details: unpack(packed.details[detail[0]])};
  return (await lastPack.details)[detail[1]];
}

function sectionsOf(question, detail) {
  if (question.error) return [];
  if (!detail) return soft(`Evidence and supports are kept for ${counted(overview.details, "question")}, mistakes first. Raise --details for more.`);
  if (detail.passages) return passageSection(question, detail);
  return [rankingSection(question, detail), evidenceSections(question, detail), detail.graph && graphSection(detail)];
}

let wanted;
async function showDetail(question) {
  wanted = question;
  $("detail").setAttribute("aria-busy", "true");
  const detail = question && await detailOf(question);
  if (wanted !== question) return;  // another was chosen while this one was unpacked
  fill($("detail"), !question ? soft("No question matches.") : [
    make("button", {id: "back", class: "plain", onclick: goToList}, "‹ Back to the list"),
    make("h2", {}, breakable(titleOf(question))),
    make("small", {}, question.id && [question.id, " · "], make("a", {id: "link", href: `#question=${question.number}`}, "Link to this question")),
    factsOf(question),
    sectionsOf(question, detail)]);
  $("detail").removeAttribute("aria-busy");
}
