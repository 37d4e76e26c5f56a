// The scores at the top: tiles, and tables that sort by a heading and filter the questions by a row.
const ROWS_AT_FIRST = 200;

function tile(label, share, interval, note) {
  const notes = [interval && range(interval), note].filter(Boolean);
  return make("div", {}, label, make("b", {class: "number"}, percent(share)), notes.map(text => make("small", {class: "number"}, text)));
}

function scoreTiles(scores) {
  const accuracy = (label, s) => tile(label, s.accuracy, s.interval, `${whole(s.right)} of ${whole(s.count)}`);
  const {answers, blanks, text} = scores;
  return [
    scores.seen_in_training && accuracy("Accuracy, not seen in training", scores.unseen),
    accuracy("Accuracy", scores),
    tile("Precision", answers.precision, answers.precision_interval, `of ${counted(answers.given, "answer")} given`),
    (blanks.count || blanks.gold) && [
      tile("Recall", answers.recall, answers.recall_interval, `of ${counted(answers.answerable, "answer")} due`),
      tile("F1 of those two", answers.f1, answers.f1_interval),
      accuracy("Blanks that are right", blanks),
    ],
    text && tile("F1 over words", text.f1, text.f1_interval),
    [["Top 2", "top2"], ["Top 5", "top5"], ["Calibration error", "calibration_error"]]
      .map(([label, key]) => scores[key] !== null && tile(label, scores[key])),
  ];
}

// A column is [heading, the row's value to sort by, its text]. The first column's cell is the button that filters.
function scoreTable(id, title, columns, rows, filterOf) {
  const body = make("tbody", {onkeydown: moveAmongRows}), more = make("p");
  let shown = ROWS_AT_FIRST;

  function show() {
    fill(body, rows.slice(0, shown).map((row, place) => make("tr", {onclick: () => filterBy(filterOf(row))},
      make("td", {class: "name"}, make("button", {class: "plain", tabindex: place ? -1 : 0}, breakable(columns[0][2](row)))),
      columns.slice(1).map(([, , text]) => make("td", {class: "number"}, text(row))))));
    const showAll = () => { shown = Infinity; show(); };
    fill(more, rows.length > shown && [`${whole(shown)} of ${whole(rows.length)} are shown. `, make("button", {class: "plain", onclick: showAll}, "Show all")]);
  }

  function sortBy(heading, value) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * (typeof value(a) === "string" ? value(a).localeCompare(value(b)) : value(a) - value(b)));
    show();
  }

  const headings = columns.map(([name, value], place) => make("th", {scope: "col", class: place ? "figure" : undefined},
    make("button", {class: "plain", onclick: () => sortBy(headings[place], value)}, name)));
  show();
  const table = make("table", {}, make("thead", {}, make("tr", {}, headings)), body);
  return rows.length && make("section", {id}, make("h2", {}, title), make("div", {class: "scroll"}, table), more);
}

// A table is one stop for Tab, however long it is.
function moveAmongRows(event) {
  const row = event.target.closest("tr");
  const target = {ArrowDown: row.nextSibling, ArrowUp: row.previousSibling}[event.key];
  if (!target) return;
  event.preventDefault();
  target.querySelector("button").focus();
}

function scoreTables(scores) {
  const share = (heading, key) => [heading, row => row[key], row => percent(row[key])];
  const count = (heading, value) => [heading, value, row => whole(value(row))];
  const interval = ["95% interval", row => row.interval?.[0], row => range(row.interval)];
  const grouped = (filter, heading, groups) => scoreTable(`by-${filter}`, `By ${filter}`,
    [[heading, row => row.name, row => row.name], count("n", row => row.count), count("Wrong", row => row.count - row.right), share("Accuracy", "accuracy"), interval],
    Object.entries(groups).map(([name, group]) => ({name, ...group})), row => ({[filter]: row.name}));
  const threshold = ["Probability", row => row.threshold, row => `≥\u00a0${row.threshold}`];
  return [
    grouped("relation", "Relation", scores.relations),
    scoreTable("by-threshold", "Answers kept by a threshold",
      [threshold, count("n", row => row.count), share("Coverage", "coverage"), share("Precision", "accuracy"), interval],
      scores.coverage, row => ({least: String(row.threshold)})),
    grouped("basis", "Basis", scores.bases),
  ];
}

function showScores({title, scores, warnings}) {
  $("title").textContent = document.title = title;
  fill($("warnings"), warnings.map(notice));
  if (!scores) return;
  fill($("scores"), scoreTiles(scores));
  fill($("tables"), scoreTables(scores));
  $("tables").before(soft("Ranges are 95% intervals. Click a heading to sort, or a row to list its questions."));
}
