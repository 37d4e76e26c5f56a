// What the other scripts build the page from. They are joined into one module, after `packed`.
const $ = id => document.getElementById(id);
const percent = share => share === null ? "–" : (100 * share).toFixed(1) + "%";
const whole = count => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const range = ends => ends ? `${(100 * ends[0]).toFixed(1)} to ${percent(ends[1])}` : "–";
const SVG_TAGS = ["svg", "path", "circle", "text", "title", "rect"];

// Strings become text nodes, and never markup. A child that is false or null is left out.
function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const number = text => make("span", {class: "number"}, text);
const breakable = name => name.split(/(?<=_)/).map(part => [part, make("wbr")]);
const soft = (...text) => make("p", {class: "soft"}, text);
const notice = text => make("p", {class: "notice"}, text);

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Without case, accents or underscores. Unicode doesn't take the stroke off these letters.
const UNSTROKED = {ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", _: " "};
const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[øłđıßæœ_]/g, letter => UNSTROKED[letter]);

const overview = await unpack(packed.overview);
