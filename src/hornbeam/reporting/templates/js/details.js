// What an open row shows.

const rulesByText = new Map(
  data.rules.map((rule, position) => [rule.rule, Object.assign(rule, { id: rule.rule, rank: position + 1 })]),
);
const NOTICEABLE_GAP = 0.15;

const facts = (row, ...roles) => withRole(row.facts, ...roles).map((parts) => fact(parts));
const hint = (text) => make("span", "hint", text);

function premises(row, heading) {
  const accepted = withRole(row.facts, "accepted").map((parts) => fact([...parts.slice(0, 3), "known"]));
  return [block(heading, facts(row, "known")), block("Due to earlier decisions", accepted)];
}

function otherWays(row, heading) {
  const way = (other) =>
    make("div", "way", make("span", "", ...headline(other)), decisionButton(other, "accept", "Do this"));
  return block(heading, (row.others ?? []).map(way));
}

function sameFactElsewhere(row) {
  const own = ownFacts(row);
  const isOwn = (parts) => own.some((ours) => ours[0] === parts[0] && keyOf(ours) === keyOf(parts));
  const others = listedFindings.filter(
    (other) => other !== row && other.facts.some(isOwn) && ownFacts(other).some(isOwn),
  );
  const links = separated(others.slice(0, 8).map(placeLink), ", ");
  return block("The same fact is in", [
    others.length &&
      make("span", "", ...links, others.length > 8 && ` and ${grouped(others.length - 8)} more`),
  ]);
}

function sourceRow(row) {
  const subject = row.facts[0]?.[0];
  if (row.source !== undefined) return block("Source row", [word(row.source)]);
  return block(`Source row of ${words[subject]}`, [sourceOf(subject) && word(cardOf(subject).source)]);
}

function ruleAndScore(row) {
  if (row.rule === undefined) return block("Why", ["It is the usual answer among nodes like this one."]);
  const rule = rulesByText.get(row.rule);
  const text = rule ? asLink(code(row.rule), () => reveal("rules", rule)) : code(row.rule);
  if (!(Math.abs(rule?.rc - row.score) > NOTICEABLE_GAP)) return block("By the rule", [text]);
  const cause = !data.hasChances
    ? "The score combines every rule that gives this fact, and only ranks it."
    : row.score < rule.rc
      ? "Most of those are stored already. The few that are absent may be exceptions and not gaps, and the score weighs all the evidence on this one."
      : "The score also weighs all the other evidence on this fact.";
  const gap = `This fact scores ${row.score.toFixed(2)}, though the rule is right for about ${percent(rule.rc)} of its matches.`;
  return block("By the rule", [text, hint(`${gap} ${cause}`)]);
}

function suggestionDetails(row) {
  const [subject, relation] = row.facts[0];
  const { values, outgoing } = cardOf(subject);
  const [, count, ...targets] = [...values, ...outgoing].find(([predicate]) => predicate === relation) ?? [];
  const present = count && make("span", "", word(relation, "relation"), " ", ...targetList(count, targets));
  return [
    drawing(row),
    ...premises(row, "Because the graph has"),
    block(`${words[subject]} already has`, [present]),
    ruleAndScore(row),
  ];
}

function doubtDetails(row) {
  const [own, ...rest] = row.facts;
  const sharesAnEnd = (parts) => parts[1] === own[1] && (parts[0] === own[0] || parts[2] === own[2]);
  const rivals = actionOf(row) === "replace" ? rest.slice(0, 1) : rest.filter(sharesAnEnd);
  return [
    drawing(row),
    block("Against it", [prose(row.why)]),
    row.tie
      ? tieOf(row)
      : block(
          "Its rival",
          rivals.map((parts) => fact(parts)),
        ),
    otherWays(row, "Or instead"),
  ];
}

const tieOf = (row) => block("A tie: just as likely at fault", [row.tie && prose(row.tie)]);

function conflictDetails(row) {
  const { name, rule, confidence, severity } = data.constraints[row.constraint];
  const holds =
    confidence &&
    confidence < 1 &&
    hint(`It holds in ${Math.floor(1000 * confidence) / 10}% of cases, so this may be a true exception.`);
  return [
    drawing(row),
    block(severity === "error" ? "It breaks" : `It breaks, as a mere ${severity}`, [
      row.why && prose(row.why),
      row.why ? hint(words[name]) : words[name],
      rule !== undefined && code(rule),
      holds,
    ]),
    row.repeats &&
      hint(
        `It does so in ${grouped(row.repeats.length + 1)} places, which are decided together. This is the first.`,
      ),
    tieOf(row),
    ...premises(row, "The graph also has"),
    block("The graph lacks", facts(row, "absent")),
    otherWays(row, row.repeats ? "Or instead, for the first place" : "Or instead"),
  ];
}

function duplicateDetails(row) {
  const [subject, , object] = row.facts[0];
  return [
    block("Evidence", [prose(row.why)]),
    comparison(subject, object),
    otherWays(row, "Or the other way round"),
  ];
}

function findingDetails(row) {
  const own = {
    suggestions: suggestionDetails,
    doubts: doubtDetails,
    conflicts: conflictDetails,
    duplicates: duplicateDetails,
  };
  const origin = row.parent
    ? block("Another way to mend", [placeLink(row)])
    : block("Decided before this report", [row.why && prose(row.why)]);
  return [
    make("h2", "", ...headline(row)),
    ...(row.tab ? own[row.tab](row) : [origin]),
    correctionField(row),
    row.tab !== "duplicates" && sourceRow(row),
    sameFactElsewhere(row),
    make("p", "effect", effectOf(row)),
  ];
}

function ruleDetails(rule) {
  const example = ([head, ...body], ...more) =>
    make("span", "", fact(head), make("span", "hint", "from ", ...factList(body), ...more));
  const counterExample = (match) => example(match.slice(0, -1), "; but the graph has ", fact(match.at(-1)));
  const unrefuted = rule.wrong
    ? "None."
    : "A node may have several edges of this relation, so an absent one may only be missing. It is no counter-example.";
  const measures =
    rule.support === undefined
      ? "It was not measured alone. The model weighs it together with other evidence."
      : `It predicts ${counted(rule.support, "stored fact")}. Its confidence is ${rule.rc.toFixed(2)} by RC, and ${rule.pca.toFixed(2)} by PCA.`;
  const showSuggestions = () => {
    goTo({ tab: "suggestions" }, { rule: rule.id });
    lists.suggestions.focusOpenRow();
  };
  return [
    make("h2", "", words[rule.name] ? word(rule.name) : code(rule.rule)),
    drawing(rule),
    rule.uses && button("plain", showSuggestions, `Show its ${counted(rule.uses, "suggestion")}`),
    block("Measures", [measures]),
    block(
      "Examples",
      (rule.right ?? []).map((match) => example(match)),
    ),
    rule.right &&
      block("Counter-examples", rule.wrong?.length ? rule.wrong.map(counterExample) : [muted(unrefuted)]),
  ];
}
