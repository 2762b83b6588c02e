// The progress of the review: on the tabs, and in the bar at the bottom.

function announce(message) {
  byId("message").textContent = byId("message").title = message;
}

function showDecisions() {
  const rows = decidedRows();
  weighDecisions(rows);
  const accepted = rows.filter(STATES.Accepted).length;
  byId("tally").textContent = rows.length
    ? `${grouped(accepted)} accepted, ${grouped(rows.length - accepted)} rejected`
    : "Nothing decided yet";
  byId("decided-count").textContent = grouped(rows.length);
  byId("undo").hidden = !decisions.history.length;
  byId("unkept").hidden = decisions.isKept;
  byId("clashes").hidden = !bearings.clashes.size;
  byId("clashes").textContent = `${grouped(bearings.clashes.size)} contradict`;
  byId("contradictions").classList.toggle("solved", !bearings.clashes.size);
  for (const tab of Object.keys(TAB_NAMES)) {
    const own = data.findings[tab];
    const done = rows.length && own.filter((row) => !isOpen(row)).length;
    byId(`${tab}-tab`).querySelector(".track span").style.width = `${(100 * done) / (own.length || 1)}%`;
  }
  refreshControls();
}

function offerStrayDecisions() {
  const { keys, changes } = strayDecisions();
  const offer = byId("offer");
  offer.hidden = !countOf(changes);
  offer.querySelector("strong").textContent = counted(countOf(changes), "decision");
  const answer = (isTaken) => () => {
    if (isTaken) decide(changes, `Took over ${counted(countOf(changes), "decision")}.`);
    decisions.offered.push(...keys);
    saveDecisions();
    offer.hidden = true;
  };
  const [take, leave] = offer.querySelectorAll("button");
  take.addEventListener("click", answer(true));
  leave.addEventListener("click", answer(false));
}
