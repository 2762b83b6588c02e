// Names, facts, rules and drawings, from the numbers of their words.

const data = JSON.parse(byId("data").textContent);
const { words, ids, nodes, namesakes } = data;

// Two values may differ only in spaces that HTML would hide.
const visible = (text) => text.replace(/^ +| +$| {2,}/g, (spaces) => "␣".repeat(spaces.length));

// A long name wraps between its parts, and not in the middle of one.
const NAME_PARTS = /(?<=[_./#:@-])(?=\p{L})|(?<=[_/#])|(?<=\p{Ll}{3})(?=\p{Lu})/u;
const breakable = (text) => text.split(NAME_PARTS).flatMap((part, n) => (n ? [make("wbr"), part] : [part]));

function word(number, className = "") {
  const element = make("bdi", className, ...breakable(visible(words[number])));
  if (number in ids) element.title = ids[number];
  return element;
}

function term(number, isLinked = true) {
  const element = word(number, "name");
  if (number in namesakes) element.append(" ", make("small", "", ...breakable(namesakes[number])));
  return isLinked && number in nodes ? asLink(element, () => openNode(number)) : element;
}

function fact([subject, relation, object, role], isLinked = true) {
  const parts = [term(subject, isLinked), " ", word(relation, "relation"), " ", term(object, isLinked)];
  const properties = isLinked && data.properties[[subject, relation, object]];
  if (properties) parts.push(" ", make("small", "", `(${properties})`));
  if (role === "accepted") parts.push(" ", make("span", "badge", "by an earlier decision"));
  return make("span", `fact ${role}`, ...parts);
}

const factList = (facts, isLinked = true) =>
  separated(
    facts.map((parts) => fact(parts, isLinked)),
    ", ",
  );
const factWords = (facts) => facts.flatMap((parts) => (Array.isArray(parts) ? parts.slice(0, 3) : parts));
const withRole = (facts, ...roles) => facts.filter((parts) => roles.includes(parts[3]));

// Each piece is a fact, a node or a text.
function prose(pieces, isLinked = true) {
  const piece = (k) => (Array.isArray(k) ? fact(k, isLinked) : k in nodes ? term(k, isLinked) : words[k]);
  return make("span", "prose", ...pieces.map(piece));
}

// A rule wraps between its atoms, where a browser would break it after a question mark.
function code(number) {
  const atoms = words[number].split(/(?<=\),|:-) /).map((atom) => make("span", "whole", ...breakable(atom)));
  return make("code", "", ...separated(atoms, " "));
}

// Both sizes of the drawing, of which the style shows one.
function drawing(row) {
  const figure = make("div", "drawing", byId(`shape-${row.shape}`).content.cloneNode(true));
  const numbers = factWords(row.facts);
  for (const slot of figure.querySelectorAll("[data-word]")) {
    const letters = [...visible(words[numbers[slot.dataset.word]])];
    const most = Number(slot.closest("svg").dataset.letters);
    if (letters.length > most) letters.splice(most / 2 - 1, letters.length - most + 1, "…");
    slot.textContent = letters.join("");
  }
  return figure.querySelector("svg") && figure;
}
