// Making elements. A user's text only ever enters the document as a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const wideScreen = matchMedia("(min-width: 1000px)");

const numberFormat = new Intl.NumberFormat("en");
const grouped = (number) => numberFormat.format(number);
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(className, onClick, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", onClick);
  return element;
}

// A link within the page. Unlike an <a> or a <button>, its text can be selected.
function asLink(element, follow) {
  element.classList.add("link");
  element.role = "link";
  element.tabIndex = 0;
  element.addEventListener("click", () => isSelectingIn(element) || follow());
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    follow();
  });
  return element;
}

const isSelectingIn = (element) => !getSelection().isCollapsed && getSelection().containsNode(element, true);

function block(heading, items) {
  const shown = items.filter(Boolean).map((item) => make("li", "", item));
  return shown.length ? make("div", "block", make("h3", "", heading), make("ul", "", ...shown)) : null;
}

const muted = (...children) => make("span", "muted", ...children);
const separated = (items, mark) => items.flatMap((item, position) => (position ? [mark, item] : [item]));

function meter(share) {
  if (share === undefined) return make("span", "meter");
  const bar = make("span", "");
  bar.style.width = percent(share);
  return make("span", "meter", share.toFixed(2), make("span", "track", bar));
}
