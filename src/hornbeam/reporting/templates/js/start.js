// Connects the controls, and shows the first screen.

for (const control of document.querySelectorAll("[role=tab], [data-tab]")) {
  const tab = control.dataset.tab ?? control.getAttribute("aria-controls");
  control.addEventListener("click", () => tab === state.tab || goTo({ tab }));
}
document.querySelector("[role=tablist]").addEventListener("keydown", onTabKey);
addEventListener("keydown", onKey);
addEventListener("keyup", ({ key }) => /^([jkar]|Arrow.*|Home|End|Page.*)$/.test(key) && rememberScreen());

byId("undo").addEventListener("click", undo);
byId("download").addEventListener("click", downloadIfConsistent);
byId("download-anyway").addEventListener("click", download);
byId("clashes").addEventListener("click", () => goTo({ tab: "decided" }, { show: "Contradicting" }));

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target.closest("[data-close]")) dialog.close();
  });
}
nodeDialog.addEventListener("close", () => state.node === null || nodeDialog.open || history.back());

function resume() {
  loadDecisions();
  restoreScreen();
  showDecisions();
  showScreen();
}

addEventListener("popstate", () => {
  resume();
  const isFocusLost = document.activeElement.closest("[hidden]") || document.activeElement === document.body;
  if (isFocusLost) byId(state.tab).querySelector("[aria-expanded=true]")?.focus({ preventScroll: true });
});
addEventListener("pageshow", (event) => event.persisted && resume());
addEventListener("storage", (event) => event.key === STORE && (loadDecisions(), showDecisions()));
addEventListener(
  "beforeunload",
  (event) => decisions.isKept || decisions.isDownloaded || event.preventDefault(),
);
wideScreen.addEventListener("change", showScreen);
resume();
offerStrayDecisions();
