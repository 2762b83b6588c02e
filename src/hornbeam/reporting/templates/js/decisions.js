// The decisions, and where the browser keeps them.
//
// All local files share one storage, so the key has both the report's findings and its place.
// Only ids, which hold no names, and what the reviewer typed are stored.

const STORE = `hornbeam ${data.fingerprint} ${location.pathname}`;
const CORRECTION = "right-"; // Starts the id of a correction.

const decisions = {
  own: new Map(), // By id. An empty text withdraws an earlier decision.
  offered: [], // The other stores whose decisions were taken or declined.
  history: [],
  isKept: true,
  isDownloaded: true,
};

const decisionOf = (row) => decisions.own.get(row.id) ?? row.earlier ?? "";
const decidedRows = () => [...findings.values()].filter(decisionOf);
const stored = (key) => JSON.parse(localStorage.getItem(key)) ?? { own: [], offered: [] };

// A sandbox or a privacy setting forbids storage, and it may be full.
function usingStorage(use) {
  try {
    return decisions.isKept ? use() : undefined;
  } catch {
    decisions.isKept = false;
  }
}

function loadDecisions() {
  usingStorage(() => {
    const { own, offered } = stored(STORE);
    Object.assign(decisions, { own: new Map(own), offered });
  });
}

function saveDecisions() {
  const { own, offered } = decisions;
  usingStorage(() => localStorage.setItem(STORE, JSON.stringify({ own: [...own], offered })));
}

// Takes pairs of a row and its decision, and returns the pairs that undo them.
function setDecisions(changes) {
  loadDecisions(); // The report may also be open in another window.
  const before = changes.map(([row]) => [row, decisionOf(row)]);
  for (const [row, decision] of changes) {
    if (decision === (row.earlier ?? "")) decisions.own.delete(row.id);
    else decisions.own.set(row.id, decision);
  }
  decisions.isDownloaded = false;
  saveDecisions();
  return before;
}

// What was decided on an earlier report at this place, or on this one before it moved, and is open here.
function strayDecisions() {
  const isRelated = (key) => {
    const [, fingerprint, path] = /^hornbeam (\S+) (.*)$/.exec(key) ?? [];
    return (
      (fingerprint === data.fingerprint) !== (path === location.pathname) && !decisions.offered.includes(key)
    );
  };
  const keys = usingStorage(() => Object.keys(localStorage).filter(isRelated)) ?? [];
  const rowOf = (id) => (id.startsWith(CORRECTION) ? { id } : findings.get(id));
  const isOpen = ([id, decision]) => decision && rowOf(id) && !decisionOf(rowOf(id));
  const strays = new Map(keys.flatMap((key) => stored(key).own).filter(isOpen));
  return { keys, changes: [...strays].map(([id, decision]) => [rowOf(id), decision]) };
}

// A correction is part of its row's decision.
const countOf = (changes) => changes.filter(([row]) => row.cells).length;
