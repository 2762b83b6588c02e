// What is on the screen. All of it is one value in the browser's history, so Back, Forward and a reload
// bring back the controls and the lists together.

const FRESH_VIEW = { query: "", group: "", show: "", sort: "", cut: null, rule: null, first: 0, open: null };
const FIRST_TAB = Object.keys(TAB_NAMES).find((tab) => data.findings[tab].length) ?? "suggestions";

let state;

function restoreScreen() {
  const isOurs = history.state?.fingerprint === data.fingerprint;
  state = isOurs
    ? history.state
    : { fingerprint: data.fingerprint, tab: FIRST_TAB, node: null, visit: 0, views: {} };
}

const currentView = () => ({ ...FRESH_VIEW, ...state.views[state.tab] });
const rememberScreen = () => history.replaceState(state, "");

// Browsers limit how often the history may change, so a drag or a held key is only remembered at its end.
function changeView(changes, isPassing = false) {
  state.views[state.tab] = { ...currentView(), ...changes };
  if (!isPassing) rememberScreen();
  showScreen();
}

function goTo(changes, view) {
  byId("contradictions").close();
  rememberScreen();
  state = { ...structuredClone(state), node: null, ...changes };
  if (view) state.views[state.tab] = view;
  if (changes.tab) state.visit += 1; // Coming back to a list filters it by the latest decisions.
  history.pushState(state, "");
  showScreen();
}

function reveal(tab, row) {
  const position = LAYOUTS[tab].rows().indexOf(row);
  goTo({ tab }, { first: position - (position % PAGE_ROWS), open: row.id });
  lists[tab].focusOpenRow();
}

function showScreen() {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    const panel = byId(tab.getAttribute("aria-controls"));
    panel.hidden = panel.id !== state.tab;
    tab.ariaSelected = !panel.hidden;
    tab.tabIndex = panel.hidden ? -1 : 0;
  }
  if (state.tab in LAYOUTS) (lists[state.tab] ??= new List(state.tab)).show(currentView());
  showNode(state.node);
  refreshControls();
}
