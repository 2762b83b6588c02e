// The keyboard's shortcuts.

function decideAndStep(list, decision) {
  const row = list.focusedRow();
  if (!row?.cells) return;
  decideOne(row, decision);
  list.step(1);
}

const KEYS = {
  j: (list) => list.step(1),
  k: (list) => list.step(-1),
  a: (list) => decideAndStep(list, "accept"),
  r: (list) => decideAndStep(list, "reject"),
  u: undo,
  "/": (list) => list.find("[type=search]").focus(),
};
const ARROWS = { ArrowDown: KEYS.j, ArrowUp: KEYS.k };

function onKey(event) {
  const { key, target } = event;
  const list = lists[state.tab];
  if (event.ctrlKey || event.metaKey || event.altKey || !list?.page) return;
  if (target.matches("select, input:not([type=range])") || document.querySelector("dialog[open]")) return;
  const action = KEYS[key.toLowerCase()] ?? (target.closest(".line") && ARROWS[key]);
  if (!action) return;
  event.preventDefault();
  // A held key moves on, but decides nothing unseen.
  if (!event.repeat || action === KEYS.j || action === KEYS.k) action(list);
}

function onTabKey({ key, target, currentTarget }) {
  const tabs = [...currentTarget.querySelectorAll("[role=tab]")];
  const here = tabs.indexOf(target);
  const position = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[key];
  if (position === undefined) return;
  tabs.at(position).focus();
  tabs.at(position).click();
}
