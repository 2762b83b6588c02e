// Builds the lists a page at a time. A user's text only ever enters the document as a text node.
"use strict";

const PAGE_ROWS = 10;
const data = JSON.parse(document.getElementById("data").textContent);
const { words, ids } = data;

const grouped = (number) => number.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;
const collator = new Intl.Collator("en", { numeric: true });

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function word(number, className) {
  const element = make("bdi", className, words[number]);
  if (number in ids) element.title = ids[number];
  return element;
}

function fact([subject, relation, object, role]) {
  return make("span", `fact ${role}`, word(subject), " ", word(relation, "relation"), " ", word(object));
}

const factWords = (facts) => facts.flatMap((parts) => parts.slice(0, 3));
const factText = (facts) => factWords(facts.slice(0, 1)).map((number) => words[number]).join(" ");

// A rule wraps between its atoms, where a browser would break it after a question mark.
function code(number) {
  const atoms = words[number].split(/(?<=\),|:-) /);
  return make("code", "", ...atoms.flatMap((atom, position) => [position ? " " : "", make("span", "whole", atom)]));
}

function meter(share, className) {
  if (share === null) return "";
  const bar = make("span", "");
  bar.style.width = percent(share);
  return make("span", `meter ${className}`, make("span", "track", bar), share.toFixed(2));
}

function drawing(row) {
  const copy = document.getElementById(`shape-${row.shape}`).content.cloneNode(true);
  const numbers = factWords(row.facts);
  const half = data.longestWord / 2;
  for (const slot of copy.querySelectorAll("[data-word]")) {
    const letters = [...words[numbers[slot.dataset.word]]];
    if (letters.length > data.longestWord) letters.splice(half - 1, letters.length - 2 * half + 1, "…");
    slot.textContent = letters.join("");
  }
  return copy;
}

function block(heading, items) {
  if (!items.length) return "";
  return make("div", "", make("h3", "", heading), make("ul", "", ...items.map((item) => make("li", "", item))));
}

function storedNames(row) {
  const ends = new Set(row.facts.flatMap(([subject, , object]) => [subject, object]));
  const renamed = [...ends].filter((number) => number in ids);
  return block("Ids", renamed.map((number) => make("span", "muted", words[number], ": ", ids[number])));
}

const joined = (facts) =>
  facts.flatMap((parts, position) => [" ", make("span", "whole", fact(parts), position < facts.length - 1 ? "," : "")]);
const aside = (...children) => make("span", "aside", ...children);

function example([head, ...body]) {
  return make("span", "", fact(head), aside("from", ...joined(body)));
}

function counterExample(facts) {
  const item = example(facts.slice(0, -1));
  item.append(aside("but the graph has ", fact(facts.at(-1))));
  return item;
}

function ruleLink(number) {
  const position = data.rules.findIndex((rule) => rule.rule === number);
  if (position < 0) return code(number);
  const link = make("a", "", code(number));
  link.href = "#rules";
  link.addEventListener("click", (event) => {
    event.preventDefault();
    lists.rules.reveal(data.rules[position]);
  });
  return link;
}

const cause = (row) => (row.lacks ? [make("span", "muted", "missing: "), fact(row.facts.at(-1))] : [fact(row.facts[0])]);
const blamed = (row) => [...cause(row), words[row.tie] ? make("span", "muted", " (a tie)") : ""];
const withRole = (row, role) => row.facts.filter((parts) => parts[3] === role);

// The first column of each list opens its row. `minor` columns are hidden on a phone.
const LAYOUTS = {
  suggestions: {
    columns: [
      { title: "Missing fact", key: (row) => factText(row.facts), cell: (row) => fact(row.facts[0]) },
      { title: "Because", minor: true, cell: (row) => make("span", "muted", ...joined(row.facts.slice(1))) },
      { title: "Score", numeric: true, key: (row) => row.score, cell: (row) => meter(row.score, "new") },
    ],
    searched: (row) => factWords(row.facts.slice(0, 1)),
    details: (row) => [
      block("Because the graph has", row.facts.slice(1).map(fact)),
      block(row.facts.length > 1 ? "By the rule" : "Reason", words[row.rule] ? [ruleLink(row.rule)] : []),
      storedNames(row),
    ],
  },
  doubts: {
    columns: [
      { title: "Doubtful fact", key: (row) => factText(row.facts), cell: (row) => fact(row.facts[0]) },
      { title: "Likelier", minor: true, cell: (row) => make("span", "", ...row.facts.slice(1).map(fact)) },
      { title: "Score", numeric: true, key: (row) => row.score, cell: (row) => meter(row.score, "wrong") },
    ],
    searched: (row) => factWords(row.facts),
    details: (row) => [block("Against it", [word(row.reason)]), storedNames(row)],
  },
  conflicts: {
    columns: [
      {
        title: "Likeliest cause",
        key: (row) => factText(withRole(row, "wrong")),
        cell: (row) => make("span", "", ...(row.support === null ? ["No stored fact"] : blamed(row))),
      },
      { title: "Constraint", minor: true, key: (row) => words[row.name], cell: (row) => word(row.name, "muted") },
      { title: "Support", numeric: true, key: (row) => row.support, cell: (row) => meter(row.support, "wrong") },
    ],
    searched: (row) => [row.name, ...factWords(row.facts)],
    details: (row) => [
      block("A tie: just as likely wrong", words[row.tie] ? [code(row.tie)] : []),
      block("The graph also has", withRole(row, "known").map(fact)),
      block("The graph lacks", withRole(row, "absent").map(fact)),
      block("Constraint", [...new Set([row.name, row.rule])].map((n) => (n === row.rule ? code(n) : word(n)))),
      storedNames(row),
    ],
  },
  rules: {
    columns: [
      { title: "Rule", key: (row) => words[row.rule], cell: (row) => code(row.rule) },
      { title: "Suggestions", minor: true, numeric: true, key: (row) => row.uses, cell: (row) => grouped(row.uses) },
      {
        title: "Support",
        minor: true,
        numeric: true,
        key: (row) => row.support,
        cell: (row) => (row.support === null ? "" : grouped(row.support)),
      },
      { title: "PCA", minor: true, numeric: true, key: (row) => row.pca, cell: (row) => row.pca?.toFixed(2) ?? "" },
      { title: "RC", numeric: true, key: (row) => row.rc, cell: (row) => meter(row.rc, "known") },
    ],
    searched: (row) => [row.rule, row.name],
    details: (row) => [
      block("Name", words[row.name] ? [word(row.name)] : []),
      block("Measures", row.support === null ? [] : [`Support ${grouped(row.support)}, PCA ${row.pca.toFixed(2)}`]),
      block("Examples", row.right.map(example)),
      block("Counter-examples", row.support === null || row.wrong.length ? row.wrong.map(counterExample) : ["None"]),
    ],
  },
};

class List {
  constructor(section, rows, layout) {
    Object.assign(this, { section, rows, layout, sorted: rows, page: 0, open: new Set(rows.slice(0, 1)) });
    this.search = section.querySelector("input");
    this.search.addEventListener("input", () => this.filter());
    // Where a browser puts back what was typed, after Back or Forward, it sends no input event.
    addEventListener("pageshow", () => this.search.value !== this.query && this.filter());
    this.find(".previous").addEventListener("click", () => this.show(this.page - 1));
    this.find(".next").addEventListener("click", () => this.show(this.page + 1));
    this.find("thead tr").append(...layout.columns.map((column) => this.header(column)));
    this.filter();
  }

  find(selector) {
    return this.section.querySelector(selector);
  }

  cell(tag, column, content) {
    return make(tag, `${column.numeric ? "number" : ""} ${column.minor ? "minor" : ""}`, content);
  }

  header(column) {
    const header = this.cell("th", column, column.key ? make("button", "", column.title) : column.title);
    header.scope = "col";
    header.querySelector("button")?.addEventListener("click", () => this.sort(column, header));
    return header;
  }

  sort(column, header) {
    const previous = header.getAttribute("aria-sort");
    const falling = previous ? previous === "ascending" : column.numeric;
    this.find("[aria-sort]")?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", falling ? "descending" : "ascending");
    const compare = column.numeric ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
    const keyed = this.rows.map((row) => [column.key(row), row]);
    this.sorted = keyed.sort(([a], [b]) => (falling ? compare(b, a) : compare(a, b))).map(([, row]) => row);
    this.filter();
  }

  filter() {
    this.query = this.search.value;
    const terms = this.query.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => {
      row.text ??= this.layout.searched(row).map((n) => `${words[n]} ${ids[n] ?? ""}`).join(" ").toLowerCase();
      return terms.every((term) => row.text.includes(term));
    };
    this.matching = terms.length ? this.sorted.filter(matches) : this.sorted;
    this.show(0);
  }

  reveal(row) {
    this.search.value = "";
    this.open = new Set([row]);
    this.filter();
    this.show(Math.floor(this.matching.indexOf(row) / PAGE_ROWS));
    const opener = this.find("[aria-expanded=true]");
    opener.scrollIntoView({ block: "center" });
    opener.focus();
  }

  show(page) {
    this.page = page;
    const [first, total] = [page * PAGE_ROWS, this.matching.length];
    const last = Math.min(first + PAGE_ROWS, total);
    this.find("tbody").replaceChildren();
    for (const row of this.matching.slice(first, last)) this.addRow(row);
    const range = `${grouped(first + 1)}–${grouped(last)} of ${grouped(total)}`;
    this.find("[role=status]").textContent = total ? range : "Nothing matches.";
    this.find(".previous").disabled = !page;
    this.find(".next").disabled = last >= total;
  }

  addRow(row) {
    const [main, ...others] = this.layout.columns;
    const opener = make("button", "opener", main.cell(row));
    const cells = others.map((column) => this.cell("td", column, column.cell(row)));
    const line = make("tr", "row", this.cell("td", main, opener), ...cells);
    const details = make("tr", "details");
    const update = () => {
      const isOpen = this.open.has(row);
      opener.setAttribute("aria-expanded", isOpen);
      details.hidden = !isOpen;
      if (!isOpen || details.firstChild) return;
      const text = make("div", "explanation", ...this.layout.details(row));
      const cell = make("td", "", make("div", "proof", drawing(row), text));
      cell.colSpan = this.layout.columns.length;
      details.append(cell);
    };
    line.addEventListener("click", () => {
      if (!this.open.delete(row)) this.open.add(row);
      update();
    });
    update();
    this.find("tbody").append(line, details);
  }
}

function startPlot(figure) {
  const [slider, dot, output] = ["input", "circle", "output"].map((tag) => figure.querySelector(tag));
  let sum = 0;
  const expected = data.suggestions.map((row) => (sum += row.score));
  const update = () => {
    const count = slider.valueAsNumber;
    const right = expected[count - 1];
    dot.setAttribute("cx", `${(100 * count) / expected.length}%`);
    dot.setAttribute("cy", `${100 - (100 * right) / count}%`);
    output.value = data.hasChances
      ? `Of the best ${grouped(count)}, about ${grouped(Math.round(right))} should be true (${percent(right / count)}).`
      : `The best ${grouped(count)} have a mean score of ${(right / count).toFixed(2)}, which is not a probability.`;
  };
  slider.value = data.suggestions.filter((row) => row.score >= 0.5).length || expected.length;
  slider.addEventListener("input", update);
  addEventListener("pageshow", update);
  update();
}

// In a notebook's frame, a link to a section would load the notebook's own address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).focus({ preventScroll: true });
    document.activeElement.scrollIntoView();
  });
}

const lists = {};
for (const [name, layout] of Object.entries(LAYOUTS)) {
  if (data[name].length) lists[name] = new List(document.getElementById(name), data[name], layout);
}
if (data.suggestions.length) startPlot(document.getElementById("plot"));
