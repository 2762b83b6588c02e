// What each list holds, and how its rows look, are found, are grouped and are sorted.

const collator = new Intl.Collator("en", { numeric: true });

function reasonLine(row) {
  if (row.parent) return ["Another way to mend ", placeOf(row)];
  if (row.tab === "conflicts") {
    const broken = row.why ? prose(row.why, false) : words[data.constraints[row.constraint].name];
    return [row.repeats ? `Breaks ${grouped(row.repeats.length + 1)} times: ` : "Breaks: ", broken];
  }
  if (row.why) return [prose(row.why, false)];
  return row.facts.length > 1
    ? ["because ", ...factList(row.facts.slice(1), false)]
    : ["as the usual answer"];
}

function findingLine(row) {
  const badge = (text) => [" ", make("span", "badge", text)];
  const title = make(
    "p",
    "headline",
    ...headline(row),
    ...(row.tie ? badge("Tie") : []),
    ...(row.earlier ? badge("Earlier") : []),
  );
  const why = make("p", "why", ...reasonLine(row));
  return [make("div", "what", title, why, bearingNote(row)), meter(row.score), decisionButtons(row)];
}

function findingWords(row) {
  const constraint = data.constraints[row.constraint];
  const rules = [row.rule, constraint?.name, constraint?.rule, row.source].filter(
    (number) => number !== undefined,
  );
  return [factWords(ownFacts(row)), [...factWords(row.facts), ...factWords(row.why ?? []), ...rules]];
}

function byName(rows) {
  const named = rows.map((row) => [
    factWords(row.facts.slice(0, 1))
      .map((number) => words[number])
      .join(" "),
    row,
  ]);
  return named.sort(([a], [b]) => collator.compare(a, b)).map(([, row]) => row);
}

const highest = (measure) => (rows) => rows.toSorted((a, b) => (b[measure] ?? -1) - (a[measure] ?? -1));
const relationOf = (row) => row.facts[0]?.[1];

const STATES = {
  Accepted: (row) => decisionOf(row) === "accept",
  Rejected: (row) => decisionOf(row) === "reject",
};

// The first of `sorts` is the order that the rows come in.
function findingLayout(tab, more) {
  return {
    rows: () => data.findings[tab],
    line: findingLine,
    details: findingDetails,
    wordsOf: findingWords,
    shows: { "All rows": () => true, Undecided: isOpen, ...STATES },
    sorts: { "By score": (rows) => rows, "By name": byName },
    groups: "All relations",
    groupOf: relationOf,
    ...more,
  };
}

const LAYOUTS = {
  suggestions: findingLayout("suggestions", { claim: data.hasChances && "should be true" }),
  doubts: findingLayout("doubts", { claim: "should be wrong" }),
  conflicts: findingLayout("conflicts", {
    groups: "All constraints",
    groupOf: (row) => data.constraints[row.constraint].name,
  }),
  duplicates: findingLayout("duplicates", { claim: "should be one thing", groupOf: () => undefined }),
  decided: findingLayout("decided", {
    rows: decidedRows,
    shows: { "All rows": () => true, ...STATES, Contradicting: (row) => bearings.clashes.has(row) },
    sorts: { "By list": (rows) => rows, "By name": byName },
  }),
  rules: {
    rows: () => data.rules,
    line: (rule) => {
      const counts = [
        counted(rule.uses, "suggestion"),
        rule.support !== undefined && `, support ${grouped(rule.support)}`,
      ];
      return [
        make("div", "what", make("p", "headline", code(rule.rule)), make("p", "why", ...counts)),
        meter(rule.rc),
      ];
    },
    details: ruleDetails,
    wordsOf: (rule) => [factWords(rule.facts), [rule.rule, rule.name]],
    shows: {},
    sorts: {
      "By suggestions": (rows) => rows,
      "By confidence": highest("rc"),
      "By support": highest("support"),
    },
    groups: "All relations",
    groupOf: relationOf,
  },
};
