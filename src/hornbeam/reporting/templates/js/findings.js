// Every finding by its id, and what accepting one does.

const TAB_NAMES = {
  suggestions: "Missing",
  doubts: "Wrong",
  conflicts: "Conflicts",
  duplicates: "Duplicates",
};
const listedFindings = Object.keys(TAB_NAMES).flatMap((tab) => data.findings[tab]);
const findings = new Map();

for (const [tab, rows] of Object.entries(data.findings)) {
  for (const [position, row] of rows.entries()) {
    if (tab in TAB_NAMES) [row.tab, row.rank] = [tab, position + 1];
    if (findings.has(row.id)) findings.get(row.id).earlier = row.earlier;
    else findings.set(row.id, row);
  }
}
// Another way to mend a fault may be a finding in its own right, and then has one decision in both places.
for (const row of listedFindings) {
  row.others &&= row.others.map((other) => {
    if (!findings.has(other.id)) findings.set(other.id, Object.assign(other, { parent: row }));
    return findings.get(other.id);
  });
}

const cellOf = (row, column) => words[row.cells[data.cells.indexOf(column)]];
const actionOf = (row) => cellOf(row, "action");
const isViolation = (row) => row.tab === "conflicts" || Boolean(row.isViolation);
const ownFacts = (row) => row.facts.slice(0, actionOf(row) === "replace" ? 2 : 1);
const placeOf = (row) =>
  row.tab ? `${TAB_NAMES[row.tab]} #${row.rank}` : row.parent ? placeOf(row.parent) : "an earlier decision";

function headline(row, isLinked = true) {
  const [action, [first, second]] = [actionOf(row), row.facts];
  const verb = (text) => make("span", `verb ${action}`, text);
  const name = (number) => term(number, isLinked);
  if (action === "merge") {
    const into = cellOf(row, "relation") === "sameAs" ? " into " : " into the inverse of ";
    return [verb("Merge"), " ", name(first[0]), muted(into), name(first[2])];
  }
  if (action === "replace") {
    const likelier = first[0] === second[0] ? name(second[2]) : fact(second, isLinked);
    return [verb("Replace"), " ", fact(first, isLinked), muted(" with "), likelier];
  }
  if (action) return [verb(action === "add" ? "Add" : "Remove"), " ", fact(first, isLinked)];
  return first ? [muted("At "), name(first[0])] : [muted("The whole graph")];
}

function effectOf(row) {
  const accepting = {
    add: "Accept adds the fact.",
    remove: "Accept removes the fact.",
    replace: "Accept removes the fact, and adds the likelier one.",
    merge: "Accept moves every fact of the first to the second.",
    "": "No single change mends this, so there is nothing to accept.",
  };
  const rejecting = { add: "says that it is false", merge: "keeps the two apart" };
  const refusal = isViolation(row)
    ? `allows ${row.repeats ? "these exceptions" : "this exception"}`
    : (rejecting[actionOf(row)] ?? "says that it is true");
  return `${accepting[actionOf(row)]} Reject ${refusal}, for good.`;
}
