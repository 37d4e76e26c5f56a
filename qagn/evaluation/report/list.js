// The list of questions. All that it shows follows from `view`, which the address keeps, so a reload or a link restores it.
const PAGE = 50;
const CONTROLS = ["search", "outcome", "order"];
const TABLE_FILTERS = {relation: "Relation: ", basis: "Basis: ", least: "Probability ≥ "};
const URGENCY = {wrong: 0, error: 1, open: 2, right: 3};
const ORDERS = new Map(Object.entries({
  "": (a, b) => URGENCY[a.state] - URGENCY[b.state] || (a.state === "wrong" ? b.probability - a.probability : 0),
  file: () => 0,
  highest: (a, b) => (b.probability ?? -1) - (a.probability ?? -1),
  lowest: (a, b) => (a.probability ?? 2) - (b.probability ?? 2),
}));
const narrow = matchMedia("(max-width: 800px)");
const titleOf = question => question.query || question.id || `Question ${question.number}`;
const searchText = q => q.searchText ??= folded([q.id, q.query, q.answer, ...q.gold, q.error?.code, q.error?.cause].join(" "));
let view, matching, place, page;  // `place` is the chosen question's among those matching

function matches(question, words) {
  return (!view.outcome || question.state === view.outcome || (view.outcome === "blank" && question.basis === "none"))
    && (!view.relation || question.relation === view.relation)
    && (!view.basis || question.basis === view.basis)
    && (!view.least || (question.answer !== null && question.probability >= Number(view.least)))
    && words.every(word => searchText(question).includes(word));
}

function showView(next) {
  view = next;
  const words = folded(view.search ?? "").split(/\s+/).filter(Boolean);
  matching = overview.questions.filter(question => matches(question, words)).sort(ORDERS.get(view.order) ?? ORDERS.get(""));
  for (const name of CONTROLS) if ($(name).value !== (view[name] ?? "")) $(name).value = view[name] ?? "";
  fill($("filters"), Object.entries(TABLE_FILTERS).map(([name, label]) => view[name] &&
    make("button", {title: "Remove this filter", onclick: () => filterBy({[name]: ""})}, `${label}${view[name]} ×`)));
  page = null;
  return choose(matching.findIndex(question => String(question.number) === view.question));
}

function change(changes) {
  showView({...view, ...changes, question: ""});
  remember();
}

function turnTo(number) {
  choose(number * PAGE);
  remember();
}

function filterBy(changes) {
  change(changes);
  goToList();
}

function goToList() {
  $("questions").scrollIntoView();
  ($("list").querySelector("[aria-selected=true]") ?? $("search")).focus({preventScroll: true});
}

function openDetail() {
  $("detail").focus({preventScroll: true});
  $("detail").scrollIntoView();
}

function entry(question, at) {
  const {state, error, answer, probability, basis, hops, retrieved} = question;
  const sign = {right: "✓ ", wrong: "✗ ", error: "! ", open: ""}[state];
  const said = error?.cause ?? answer ?? (retrieved === undefined ? "(blank)" : counted(retrieved, "passage"));
  const notes = [probability !== null && percent(probability), answer !== null && basis, hops > 1 && basis !== "guessed" && counted(hops, "hop"), error?.code];
  const onclick = async () => {
    await choose(at);
    if (narrow.matches || $("detail").getBoundingClientRect().top < 0) $("detail").scrollIntoView();
    remember();
  };
  return make("div", {role: "option", onclick}, titleOf(question), make("br"), make("span", {class: state}, sign + said),
    notes.filter(Boolean).map(note => [" ", make("small", {class: "number"}, `· ${note}`)]));
}

function showPage(number) {
  page = number;
  const first = page * PAGE, questions = matching.slice(first, first + PAGE);
  fill($("list"), questions.map((question, offset) => entry(question, first + offset))).scrollTop = 0;
  $("shown").textContent = questions.length ? `${whole(first + 1)}–${whole(first + questions.length)} of ${whole(matching.length)}` : "No match";
  $("previous").disabled = !page;
  $("next").disabled = first + PAGE >= matching.length;
}

function choose(at) {
  place = Math.max(0, Math.min(at, matching.length - 1));
  if (Math.floor(place / PAGE) !== page) showPage(Math.floor(place / PAGE));
  const list = $("list"), chosen = list.children[place % PAGE];
  for (const option of list.children) {
    option.setAttribute("aria-selected", option === chosen);
    option.tabIndex = option === chosen ? 0 : -1;
  }
  if (chosen) {  // scrollIntoView would move the window too
    const frame = list.getBoundingClientRect(), box = chosen.getBoundingClientRect();
    if (box.top < frame.top || box.bottom > frame.bottom) list.scrollTop += box.top - frame.top - (box.top < frame.top ? 0 : frame.height - box.height);
  }
  return showDetail(matching[place]);
}

function remember() {
  view.question = matching.length ? String(matching[place].number) : "";
  history.replaceState(null, "", "#" + new URLSearchParams(Object.entries(view).filter(([, value]) => value)));
}

async function showAddress() {
  await showView(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  if (view.question) $(narrow.matches ? "detail" : "questions").scrollIntoView();
}

$("list").onkeydown = event => {
  const target = {ArrowDown: place + 1, ArrowUp: place - 1, PageDown: place + PAGE, PageUp: place - PAGE, Home: 0, End: Infinity}[event.key];
  if (target === undefined && event.key !== "Enter") return;
  event.preventDefault();
  if (target === undefined) openDetail();
  else {
    choose(target);
    $("list").children[place % PAGE].focus();
  }
  remember();
};
$("detail").onkeydown = event => { if (event.key === "Escape") goToList(); };
for (const name of CONTROLS) $(name).oninput = () => change({[name]: $(name).value});
$("previous").onclick = () => turnTo(page - 1);
$("next").onclick = () => turnTo(page + 1);
$("skip").onclick = goToList;
onhashchange = showAddress;
history.scrollRestoration = "manual";

overview.questions.forEach((question, index) => { question.number = index + 1; });
showScores(overview);
await showAddress();
document.body.dataset.ready = "true";
