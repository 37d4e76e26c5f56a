// A question's evidence, hop by hop, and its supports, with each step and any gold answer marked.
const ROLES = {subject: "the subject", link: "a step on the way", answer: "the answer given", gold: "the gold answer"};

// A mark is {start, end, role, step}. Offsets count code points, where JavaScript's strings count UTF-16 units.
function marked(text, marks) {
  const letters = Array.from(text), parts = [];
  let done = 0, last = null;
  for (const {start, end, role, step} of marks.toSorted((a, b) => a.start - b.start)) {
    if (end <= done && step && last) last.dataset.step = [last.dataset.step, step].filter(Boolean).join(", ");
    if (end <= done) continue;
    last = make("mark", {class: `as-${role}`, "data-step": step, title: ROLES[role]}, letters.slice(Math.max(start, done), end).join(""));
    parts.push(letters.slice(done, start).join(""), last);
    done = end;
  }
  return make("p", {class: "text"}, parts, letters.slice(done).join(""));
}

// Where the names stand as whole words, in any case and with any accents.
function mentions(text, names) {
  if (!names.length) return [];
  const letters = Array.from(text, folded), plain = letters.join("");
  const origin = letters.flatMap((letter, place) => Array(letter.length).fill(place));
  const inWord = place => /[\p{L}\p{N}]/u.test(plain[place] ?? "");
  const found = [];
  for (const name of names.map(folded).filter(Boolean)) {
    for (let at = plain.indexOf(name); at >= 0; at = plain.indexOf(name, at + 1)) {
      if (!inWord(at - 1) && !inWord(at + name.length)) found.push({start: origin[at], end: origin[at + name.length - 1] + 1, role: "gold"});
    }
  }
  return found;
}

// The row's evidence, numbered. `placed` says that the support at hand is the one that the step was found in.
function stepsOf(question, detail) {
  const evidence = detail.evidence ?? [], answer = folded(question.answer ?? "");
  // The evidence for "yes", or for one of two that are compared, ends in a value and not in the answer.
  const isVerdict = ["yes", "no"].includes(answer) || (/\bor\b/.test(question.query) && folded(question.query).includes(answer));
  return evidence.map((span, place) => {
    const text = folded(span.text), isLast = place === evidence.length - 1;
    const isAnswer = isLast && (!isVerdict || text === answer);
    const role = isAnswer ? "answer" : folded(question.query).includes(text) ? "subject" : "link";
    const placed = Array.from(detail.supports[span.support] ?? "").slice(span.start, span.end).join("") === span.text;
    return {...span, step: place + 1, role, placed};
  });
}

const runsOf = (items, key) => items.reduce((runs, item) => {
  if (runs.length && key(runs.at(-1)[0]) === key(item)) runs.at(-1).push(item);
  else runs.push([item]);
  return runs;
}, []);

const supportName = (detail, support) => detail.titles[support] || `support ${support}`;

// Steps that share a sentence are shown in it together.
function sentenceOf(steps, detail, gold) {
  const sentence = steps[0].sentence ?? steps[0].text;
  const marks = steps.map(step => {
    const before = step.placed ? Array.from(detail.supports[step.support]).slice(0, step.start).join("").length : 0;
    const opens = step.placed ? detail.supports[step.support].lastIndexOf(sentence, before) : -1;
    const at = opens >= 0 && sentence.startsWith(step.text, before - opens) ? before - opens : sentence.indexOf(step.text);
    const start = Array.from(sentence.slice(0, Math.max(at, 0))).length;
    return {...step, start, end: at < 0 ? 0 : start + Array.from(step.text).length};
  });
  return marked(sentence, [...marks, ...mentions(sentence, gold)]);
}

function chainOf(question, detail, steps, gold) {
  if (!steps.length) {
    if (question.basis === "none") return soft("No evidence, as there is no answer.");
    return soft(detail.evidence ? "No evidence: no support mentions the answer." : "No evidence: the row has none. Predict with --explain to keep it.");
  }
  const hops = runsOf(steps, step => step.support);
  const unlinked = steps[0].role !== "subject" || (steps.length === 2 && hops.length === 2);
  const noChain = question.basis ? question.basis === "guessed" : unlinked;
  const roles = Object.keys(ROLES).filter(role => steps.some(step => step.role === role) || (role === "gold" && gold.length));
  return [
    detail.borrowed && soft(`The row has no evidence. This is from running ${modelName()} again, which gives the same answer.`),
    noChain && notice("No chain: nothing in the supports leads from the subject to this answer."),
    make("p", {class: "key"}, roles.map(role => [make("mark", {class: `as-${role}`}, ROLES[role]), " "])),
    hops.map((hop, place) => make("div", {class: "hop"},
      make("h4", {}, noChain ? "" : `Hop ${place + 1} of ${hops.length}: `, [...new Set([hop[0].title, hop[0].document])].filter(Boolean).join(" · ") || `support ${hop[0].support}`),
      runsOf(hop, step => step.sentence ?? step).map(run => sentenceOf(run, detail, gold)))),
  ];
}

function evidenceSections(question, detail) {
  const steps = stepsOf(question, detail), gold = question.state === "wrong" ? question.gold : [];
  const goldMarks = detail.supports.map(text => mentions(text, gold));
  const support = place => make("div", {class: "support"}, make("h4", {}, supportName(detail, place)),
    marked(detail.supports[place], [...steps.filter(step => step.placed && step.support === place), ...goldMarks[place]]));
  const all = [...detail.supports.keys()], withGold = all.filter(place => goldMarks[place].length);
  const fold = (id, label, places) => places.length && make("details", {id}, make("summary", {}, label), places.map(support));
  const listed = detail.fromCorpus ? `${counted(all.length, "passage")} that ${modelName()} retrieved` : `The record's ${counted(all.length, "support")}`;
  return [
    make("section", {id: "evidence"}, make("h3", {}, "Evidence"), chainOf(question, detail, steps, gold)),
    gold.length && all.length && make("section", {id: "gold"}, make("h3", {}, "Where the gold answer is"),
      withGold.length ? support(withGold[0]) : soft(`No ${detail.fromCorpus ? "retrieved passage" : "support"} mentions it.`),
      fold("more-gold", `${whole(withGold.length - 1)} more with it`, withGold.slice(1))),
    all.length && [make("h3", {}, detail.fromCorpus ? "Retrieved passages" : "Supports"), fold("supports", listed, all)],
  ];
}

function passageSection({needed}, {passages}) {
  return make("section", {id: "passages"}, make("h3", {}, "Retrieved passages"), !passages.length && soft("None was found."),
    passages.map(({title, document, score, via, text}, place) => make("div", {class: "support"},
      make("h4", {}, `${place + 1}. ${title || document} `, needed.includes(place + 1) && make("mark", {class: "as-gold"}, "needed")),
      make("small", {}, [title && document, `score ${score.toFixed(2)}`, via !== null && `reached from ${via}`].filter(Boolean).join(" · ")),
      marked(text, []))));
}
