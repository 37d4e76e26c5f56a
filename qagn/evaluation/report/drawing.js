// The graph: a box for each support, in columns by links from the subject's, with a dot for each mention.
const COLUMNS = ["the subject's support", "one link away", "two links away", "further, or not linked"];
const BOX_WIDTH = 180, COLUMN_WIDTH = 216, DOTS_IN_A_ROW = 10, DOT_SPACING = 16, GREY = "#7d8794";

function curve([x1, y1], [x2, y2], style) {
  const middle = (x1 + x2) / 2;
  return make("path", {d: `M${x1},${y1} C${middle},${y1 - 8} ${middle},${y2 - 8} ${x2},${y2}`, fill: "none", ...style});
}

// Each support's box and each node's centre. A column with no support takes no room.
function layOut(graph, supportCount) {
  const distance = (s, limit = 3) => s === graph.home ? 0 : graph.parents[s] < 0 || !limit ? 3 : Math.min(3, 1 + distance(graph.parents[s], limit - 1));
  const distances = Array.from({length: supportCount}, (_, s) => distance(s));
  const columns = [...new Set(distances)].sort(), bottoms = columns.map(() => 20);
  const members = Map.groupBy(graph.nodes, ([support]) => support), centres = new Map();
  const boxes = distances.map((away, s) => {
    const column = columns.indexOf(away), nodes = members.get(s) ?? [];
    const box = {x: 1 + COLUMN_WIDTH * column, y: bottoms[column], height: 24 + DOT_SPACING * Math.ceil(nodes.length / DOTS_IN_A_ROW)};
    bottoms[column] += box.height + 8;
    nodes.forEach((node, i) => centres.set(node, [box.x + 14 + DOT_SPACING * (i % DOTS_IN_A_ROW), box.y + 29 + DOT_SPACING * Math.floor(i / DOTS_IN_A_ROW)]));
    return box;
  });
  return {columns, boxes, centres, height: Math.max(...bottoms)};
}

function drawGraph(detail) {
  const {graph} = detail, letters = detail.supports.map(text => Array.from(text));
  const {columns, boxes, centres, height} = layOut(graph, letters.length);
  const inEvidence = new Set((detail.evidence ?? []).map(span => span.support));
  const label = s => {
    const name = Array.from(detail.titles[s] || `${s}: ${detail.supports[s].slice(0, 60)}`);
    return name.length > 23 ? name.slice(0, 22).join("") + "…" : name.join("");
  };
  const shapes = boxes.map((box, s) => [
    make("rect", {...box, width: BOX_WIDTH, rx: 5, fill: inEvidence.has(s) ? "#fff7dd" : "#f6f8fa", stroke: "#d8dce2"}),
    make("text", {x: box.x + 6, y: box.y + 15}, label(s))]);
  const lines = boxes.map((box, s) => {
    const parent = boxes[graph.parents[s]], style = inEvidence.has(s) ? {stroke: "#1c2128", "stroke-width": 2} : {stroke: "#b9c0c9"};
    return parent && curve([parent.x + BOX_WIDTH, parent.y + 11], [box.x, box.y + 11], style);
  });
  const colour = entity => entity === graph.answer ? "var(--answer)" : graph.gold.includes(entity) ? "var(--gold)" : entity === graph.subject ? "var(--subject)" : GREY;
  const lastMatch = new Map(), lastInChain = new Map(), dots = [];
  for (const [[s, start, end, entity, exact, chain, attention], centre] of centres) {
    const stroke = colour(entity);
    if (exact && lastMatch.has(entity)) lines.push(curve(lastMatch.get(entity), centre, {stroke, opacity: stroke === GREY ? 0.12 : 0.7}));
    if (lastInChain.has(chain)) lines.push(curve(lastInChain.get(chain), centre, {stroke, "stroke-dasharray": "2 2"}));
    if (exact) lastMatch.set(entity, centre);
    if (chain >= 0) lastInChain.set(chain, centre);
    dots.push(make("circle", {cx: centre[0], cy: centre[1], r: 2.5 + 7 * Math.sqrt(attention), stroke, fill: exact ? stroke : "white"},
      make("title", {}, `${letters[s].slice(start, end).join("")} (attention ${percent(attention)})`)));
  }
  const headings = columns.map((away, column) => make("text", {x: 1 + COLUMN_WIDTH * column, y: 12}, COLUMNS[away]));
  const width = COLUMN_WIDTH * (columns.length - 1) + BOX_WIDTH + 2;
  return make("svg", {width, height, role: "img", "aria-label": "The supports, and the names in them"}, headings, shapes, lines, dots);
}

function graphSection(detail) {
  const {graph, instead} = detail;
  const attended = graph.attention.map((share, entity) => [graph.names[entity], share, graph.gold.includes(entity)])
    .filter(([, share]) => share > 0).sort((a, b) => b[1] - a[1]);
  const differs = instead ? ` Here it answers ${instead[0]} at ${percent(instead[1])}.` : "";
  return make("section", {id: "graph"},
    make("h3", {}, `What the model “${overview.model}” looked at`),
    (overview.foreign || instead) && notice(`This is the attention of ${overview.model}, which did not make this prediction.${differs}`),
    soft("Attention is the share of its weight that the model puts on each name, given the question."),
    shareTable("Name", "Attention", attended.slice(0, 5)),
    soft("Each box is a support, and a yellow one holds evidence. A line between two boxes means that the left one names what the right one is about. ",
      "Each dot is a place where a name stands, and is larger with more attention: blue is the subject, orange the answer given, and green a gold answer that was missed. ",
      "A hollow dot is a word such as “she” that stands for a name. Lines between dots join the same name."),
    graph.nodes.length < graph.nodeCount && soft(`Of ${whole(graph.nodeCount)} dots, the ${whole(graph.nodes.length)} with the most attention are drawn.`),
    make("div", {class: "scroll drawing"}, drawGraph(detail)));
}
