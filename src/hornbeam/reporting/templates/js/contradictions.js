// How decisions bear on each other: which contradict, and which findings another decision has settled.

const keyOf = (parts) => parts.slice(0, 3).join();

const bearings = {
  clashes: new Map(), // For a row, the rows that it contradicts.
  changes: new Map(), // For a fact's key, the accepted row that adds or removes it.
  groupOf: (node) => node,
  merges: [],
};

// What a decision says about facts, as pairs of a fact and whether it holds. A waiver says nothing.
function verdicts(row) {
  const [action, isAccepted] = [actionOf(row), decisionOf(row) === "accept"];
  if (!action || action === "merge" || (isViolation(row) && !isAccepted)) return [];
  if (action === "replace" && isAccepted)
    return [
      [row.facts[0], false],
      [row.facts[1], true],
    ];
  return [[row.facts[0], isAccepted === (action === "add")]];
}

function noteClash(these, those) {
  for (const row of these) bearings.clashes.set(row, those);
  for (const row of those) bearings.clashes.set(row, these);
}

function keyAfterMerges([subject, relation, object], kind) {
  const { groupOf } = bearings;
  return [groupOf(subject), relation, kind === "edge" ? groupOf(object) : object, kind].join();
}

function weighFacts(rows) {
  const sides = new Map();
  for (const row of rows) {
    const kind = cellOf(row, "kind");
    const said = verdicts(row).map(([parts, holds]) => [parts, holds, keyAfterMerges(parts, kind)]);
    if (said[0]?.[2] === said[1]?.[2]) continue; // The merges leave a replacement nothing to do.
    for (const [parts, holds, key] of said) {
      if (!sides.has(key)) sides.set(key, [[], []]);
      sides.get(key)[Number(holds)].push(row);
      if (decisionOf(row) === "accept") bearings.changes.set(keyOf(parts), row);
    }
  }
  for (const [against, inFavour] of sides.values()) {
    if (against.length && inFavour.length) noteClash(against, inFavour);
  }
}

// A rejected merge contradicts the accepted ones that join its two nodes all the same.
function weighMerges(rows) {
  const leaders = new Map();
  const groupOf = (node) => {
    while (leaders.has(node)) {
      const above = leaders.get(node);
      if (leaders.has(above)) leaders.set(node, leaders.get(above));
      node = above;
    }
    return node;
  };
  const merges = rows.filter((row) => actionOf(row) === "merge" && cellOf(row, "kind") === "edge");
  const accepted = merges.filter((row) => decisionOf(row) === "accept");
  for (const {
    facts: [[subject, , object]],
  } of accepted) {
    if (groupOf(subject) !== groupOf(object)) leaders.set(groupOf(subject), groupOf(object));
  }
  Object.assign(bearings, { groupOf, merges: Map.groupBy(accepted, (row) => groupOf(row.facts[0][0])) });
  for (const row of merges) {
    if (decisionOf(row) === "reject" && joiningMerges(row)) noteClash([row], joiningMerges(row));
  }
}

function joiningMerges({ facts: [[subject, , object]] }) {
  const { groupOf, merges } = bearings;
  return groupOf(subject) === groupOf(object) ? merges.get(groupOf(subject)) : undefined;
}

function weighDecisions(rows) {
  bearings.clashes.clear();
  bearings.changes.clear();
  weighMerges(rows);
  weighFacts(rows);
}

// The accepted finding that has done this one's work, or has taken away its cause.
function settledBy(row) {
  if (decisionOf(row) === "accept") return undefined;
  if (actionOf(row) === "merge") return joiningMerges(row)?.[0];
  // A row of several conflicts has only the first one's other facts, and they would not mend the rest.
  const others = row.tab === "doubts" ? row.tie : row.tab === "conflicts" && !row.repeats && row.facts;
  const atStake = [...row.facts.slice(0, 1), ...(others || [])];
  return atStake.map((parts) => bearings.changes.get(keyOf(parts))).find((other) => other && !other.earlier);
}

const isOpen = (row) => !decisionOf(row) && !settledBy(row);
