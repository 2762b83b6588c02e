// Accept and Reject. A finding may have them in several places, and all show its one decision.

const MOST_IN_DIALOG = 50;
const DONE = { accept: "Accepted", reject: "Rejected", "": "Cleared" };

function decide(changes, message) {
  decisions.history.push(setDecisions(changes));
  showDecisions();
  const rival = changes.map(([row]) => bearings.clashes.get(row)?.[0]).find(Boolean);
  announce(rival ? `${message} That contradicts ${placeOf(rival)}.` : message);
}

function decideOne(row, decision) {
  if (decision === "accept" && !actionOf(row)) return;
  const withdrawn = correctionOf(row) && decision !== "accept" ? [[correctionRow(row), ""]] : [];
  decide([[row, decision], ...withdrawn], `${DONE[decision]} ${placeOf(row)}.`);
}

function undo() {
  if (!decisions.history.length) return;
  const undone = setDecisions(decisions.history.pop());
  showDecisions();
  announce(`Undid ${counted(countOf(undone), "decision")}.`);
}

// Pressing a button again takes the decision back.
function decisionButton(row, decision, text) {
  const element = button(decision, () => decideOne(row, decisionOf(row) === decision ? "" : decision), text);
  element.disabled = decision === "accept" && !actionOf(row);
  Object.assign(element.dataset, { finding: row.id, decision });
  return element;
}

function decisionButtons(row) {
  const group = make(
    "div",
    "decision",
    decisionButton(row, "accept", "Accept"),
    decisionButton(row, "reject", "Reject"),
  );
  group.role = "group";
  group.ariaLabel = make("span", "", ...headline(row, false)).textContent;
  return group;
}

function placeLink(row) {
  const home = row.parent ?? row;
  return asLink(make("span", "", placeOf(row)), () => reveal(home.tab ?? "decided", home));
}

// Says how other decisions bear on the row, once `refreshControls` has filled it.
function bearingNote(row) {
  const note = make("p", "bearing");
  note.dataset.bearing = row.id;
  return note;
}

function briefRow(row) {
  const why = make("p", "why", placeLink(row), row.score !== undefined && `, score ${row.score.toFixed(2)}`);
  const what = make("div", "what", make("p", "headline", ...headline(row, false)), why, bearingNote(row));
  return make("li", "line", what, decisionButtons(row));
}

function refreshControls() {
  for (const element of document.querySelectorAll("[data-finding]")) {
    element.ariaPressed = decisionOf(findings.get(element.dataset.finding)) === element.dataset.decision;
  }
  for (const note of document.querySelectorAll("[data-bearing]")) {
    const row = findings.get(note.dataset.bearing);
    const rival = bearings.clashes.get(row)?.[0];
    const other = rival ?? settledBy(row);
    const parts = other ? [rival ? "Contradicts " : "Settled by ", placeLink(other)] : [];
    if (other?.parent === row) parts.splice(1, 1, make("span", "", ...headline(other, false)));
    if (correctionOf(row) && !rival) parts.push(`Replaced with ${correctionOf(row)}`);
    if (note.textContent !== parts.map((part) => part.textContent ?? part).join(""))
      note.replaceChildren(...parts);
    note.classList.toggle("wrong", Boolean(rival));
  }
}
