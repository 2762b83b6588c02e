// Names, facts, rules and drawings, from the numbers of their words.

const data = JSON.parse(byId("data").textContent);
const { words, ids, nodes } = data;
const namesakes = new Set(data.namesakes);

// A long name wraps between its parts, and not in the middle of one.
const NAME_PARTS = /(?<=[_./#:@-])(?=\p{L})|(?<=\p{Ll}{3})(?=\p{Lu})/u;
const breakable = (text) => text.split(NAME_PARTS).flatMap((part, n) => (n ? [make("wbr"), part] : [part]));

function word(number, className = "") {
  const element = make("bdi", className, ...breakable(words[number]));
  if (number in ids) element.title = ids[number];
  return element;
}

const shortId = (number) => (ids[number] ?? "").replace(/^\w+:\/\/.*[/#](?=.)/, "");

function term(number, isLinked = true) {
  const element = word(number, "name");
  if (namesakes.has(number) && shortId(number) && shortId(number) !== words[number]) {
    element.append(" ", make("small", "", ...breakable(shortId(number))));
  }
  return isLinked && number in nodes ? asLink(element, () => openNode(number)) : element;
}

function fact([subject, relation, object, role], isLinked = true) {
  const parts = [term(subject, isLinked), " ", word(relation, "relation"), " ", term(object, isLinked)];
  if (role === "accepted") parts.push(" ", make("span", "badge", "by an earlier decision"));
  return make("span", `fact ${role}`, ...parts);
}

const factList = (facts, isLinked = true) => separated(facts.map((parts) => fact(parts, isLinked)), ", ");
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
    const letters = [...words[numbers[slot.dataset.word]]];
    const most = Number(slot.closest("svg").dataset.letters);
    if (letters.length > most) letters.splice(most / 2 - 1, letters.length - most + 1, "…");
    slot.textContent = letters.join("");
  }
  return figure.querySelector("svg") && figure;
}
