// Finding rows by their names and reasons. Whole names come first.

const [NO_MATCH, INSIDE, AT_START, WHOLE] = [0, 1, 2, 3];

const folded = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();
const foldedWords = [];

function matchIn(text, sought) {
  if (text === sought) return WHOLE;
  let match = NO_MATCH;
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + 1)) {
    if (!at || !/[\p{L}\p{N}]/u.test(text[at - 1])) return AT_START;
    match = INSIDE;
  }
  return match;
}

// Gives a function of some words, for how well the best of them matches.
function matcher(sought) {
  const known = new Int8Array(words.length).fill(-1);
  const match = (number) => {
    foldedWords[number] ??= (number in ids ? [words[number], ids[number]] : [words[number]]).map(folded);
    return Math.max(...foldedWords[number].map((text) => matchIn(text, sought)));
  };
  const best = (most, number) =>
    Math.max(most, known[number] < 0 ? (known[number] = match(number)) : known[number]);
  return (numbers) => numbers.reduce(best, NO_MATCH);
}

// `wordsOf` gives a row's own words, and those of its reason. A match inside a word, as of Leo in Cleo, only
// counts if there is no better one.
function searched(rows, query, wordsOf) {
  const terms = query.split(/\s+/).map(folded).filter(Boolean).map(matcher);
  if (!terms.length) return rows;
  const asOneName = terms.length > 1 ? matcher(folded(query)) : () => NO_MATCH;
  const match = (numbers) =>
    asOneName(numbers) === WHOLE ? WHOLE : Math.min(...terms.map((term) => term(numbers)));
  const tiers = Array.from({ length: 2 * WHOLE + 2 }, () => []);
  for (const row of rows) {
    const [own, reason] = wordsOf(row);
    const anywhere = match([...own, ...reason]);
    if (anywhere) tiers[2 * anywhere + (match(own) === anywhere)].push(row);
  }
  const good = tiers
    .slice(2 * AT_START)
    .reverse()
    .flat();
  return good.length ? good : tiers.reverse().flat();
}
