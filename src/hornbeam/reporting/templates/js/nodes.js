// A node's attributes, edges and findings, in a dialog. Also two nodes side by side.

const nodeDialog = byId("node");
let nodeShown = null;

function cardOf(node) {
  const [source, values, outgoing, incoming, isCut] = JSON.parse(nodes[node] ?? "[null,[],[],[]]");
  return { source, values, outgoing, incoming, isCut };
}

// Each entry of a card as [its heading, how many targets there are, the first targets].
function entriesOf(node) {
  const { values, outgoing, incoming } = cardOf(node);
  const entry =
    (pattern) =>
    ([predicate, count, ...targets]) => [pattern(words[predicate]), count, targets];
  return [
    ...values.map(entry(String)),
    ...outgoing.map(entry((name) => `${name} →`)),
    ...incoming.map(entry((name) => `← ${name}`)),
  ];
}

function targetList(count, targets, mark = () => false) {
  const terms = targets.map((number) => (mark(number) ? make("mark", "", term(number)) : term(number)));
  return [
    ...separated(terms, ", "),
    count > targets.length && muted(` and ${grouped(count - targets.length)} more`),
  ];
}

function tableRow(heading, ...cells) {
  const header = make("th", "", ...breakable(heading));
  header.scope = "row";
  return make("tr", "", header, ...cells.map((parts) => make("td", "", ...parts)));
}

const sourceOf = (node) => words[cardOf(node).source];

function origins(...numbers) {
  const row = (heading, texts) =>
    texts.some(Boolean) && tableRow(heading, ...texts.map((text) => breakable(text ?? "")));
  return [
    row(
      "Id",
      numbers.map((number) => ids[number]),
    ),
    row("Source row", numbers.map(sourceOf)),
  ];
}

function comparison(...pair) {
  const sides = pair.map((node) => new Map(entriesOf(node).map(([heading, ...rest]) => [heading, rest])));
  const rows = [...new Set(sides.flatMap((side) => [...side.keys()]))].map((heading) => {
    const cells = sides.map((side) => side.get(heading) ?? [0, []]);
    const isShared = (number) => cells.every(([, targets]) => targets.includes(number));
    return tableRow(
      heading,
      ...cells.map((cell) => (cell[0] ? targetList(...cell, isShared) : [muted("–")])),
    );
  });
  const heads = pair.map((node, stays) =>
    make("th", "", make("small", "", stays ? "Stays" : "Goes"), term(node)),
  );
  return make("table", "sheet", make("tr", "", make("td"), ...heads), ...rows, ...origins(...pair));
}

function findingsAbout(node) {
  const names = (row) => ownFacts(row).some(([subject, , object]) => subject === node || object === node);
  return listedFindings.filter(names).sort((a, b) => (b.score ?? 0) - (a.score ?? 0));
}

function showNode(node) {
  if (!(node in nodes)) node = null;
  if (node === nodeShown) return;
  nodeShown = node;
  if (node === null) return nodeDialog.close();
  const rows = entriesOf(node).map(([heading, count, targets]) =>
    tableRow(heading, targetList(count, targets)),
  );
  const own = findingsAbout(node);
  nodeDialog.querySelector("h2").replaceChildren(word(node));
  const contents = [
    make("table", "sheet", ...rows, ...origins(node)),
    cardOf(node).isCut && make("p", "muted", "It has edges of further relations."),
    make("h3", "", own.length ? counted(own.length, "finding") : "No findings"),
    make("ol", "", ...own.slice(0, MOST_IN_DIALOG).map(briefRow)),
    own.length > MOST_IN_DIALOG &&
      make("p", "muted", `These are the best ${MOST_IN_DIALOG}. Search a list for the rest.`),
  ];
  nodeDialog.querySelector(".contents").replaceChildren(...contents.filter(Boolean));
  nodeDialog.showModal();
  nodeDialog.querySelector("button").focus();
}

// The dialog is one step in the history, however many nodes are visited in it.
function openNode(node) {
  if (state.node === null) return goTo({ node });
  state.node = node;
  changeView({});
}
