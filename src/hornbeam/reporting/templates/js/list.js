// A list with its filters and its pager. Only one page of rows is ever built.

const PAGE_ROWS = 25;
const lists = {};

class List {
  constructor(tab) {
    Object.assign(this, { tab, layout: LAYOUTS[tab], panel: byId(tab), drawn: {} });
    this.find = (selector) => this.panel.querySelector(selector);
    this.controls = [...this.panel.querySelectorAll("[data-view]")];
    if (!this.controls.length) return;
    if (this.find(".cut")) this.cut = new Cut(this.find(".cut"), this.layout.rows(), this.layout.claim);
    for (const control of this.controls) {
      control.addEventListener("input", () =>
        changeView({ [control.dataset.view]: control.value, first: 0, open: null }),
      );
    }
    this.find(".previous").addEventListener("click", () => this.turnTo(this.first - PAGE_ROWS));
    this.find(".next").addEventListener(
      "click",
      () => this.first + PAGE_ROWS < this.matching.length && this.turnTo(this.first + PAGE_ROWS),
    );
    this.find(".pager input").addEventListener("change", ({ target }) =>
      this.turnTo((Math.floor(target.valueAsNumber) || 1) - 1),
    );
    this.find(".chip button").addEventListener("click", () => changeView({ rule: null, first: 0 }));
    for (const bulk of this.panel.querySelectorAll("[data-bulk]")) {
      bulk.addEventListener("click", () => this.decideRest(bulk.dataset.bulk));
    }
  }

  // Rows are only rebuilt when their part of the view changes, so deciding never moves one.
  show(view) {
    if (!this.controls.length) return;
    const { first, open, ...filters } = view;
    const isRefiltered = this.hasChanged("filters", [filters, state.visit]);
    if (isRefiltered) this.filter(view);
    if (this.hasChanged("first", first) || isRefiltered) this.showPage(first);
    const row = this.page.find(({ id }) => id === open) ?? (wideScreen.matches ? this.page[0] : undefined);
    if (row !== this.openRow) this.showDetails(row);
  }

  hasChanged(part, value) {
    return this.drawn[part] !== (this.drawn[part] = JSON.stringify(value));
  }

  filter(view) {
    const { shows, sorts, groups, groupOf, wordsOf } = this.layout;
    const rows = this.layout.rows();
    const sizes = [...Map.groupBy(rows, groupOf)]
      .filter(([group]) => group !== undefined)
      .sort((a, b) => b[1].length - a[1].length);
    const named = (choices) => Object.keys(choices).map((name, position) => [name, position ? name : ""]);
    const choices = {
      group: [
        [groups, ""],
        ...(sizes.length > 1 ? sizes : []).map(([group, own]) => [
          `${words[group]} (${grouped(own.length)})`,
          group,
        ]),
      ],
      show: named(shows),
      sort: named(sorts),
    };
    for (const control of this.controls) {
      const own = choices[control.dataset.view];
      if (own && this.hasChanged(control.dataset.view, own))
        control.replaceChildren(...own.map((choice) => new Option(...choice)));
      if (own) control.hidden = own.length < 2;
      if (control.value !== view[control.dataset.view]) control.value = view[control.dataset.view];
    }
    this.cut?.show(view.cut);
    this.find(".chip").hidden = view.rule === null;
    if (view.rule !== null) this.find(".chip span").replaceChildren("By the rule ", code(view.rule));
    const isWanted = (row) =>
      (!view.group || String(groupOf(row)) === view.group) &&
      (view.rule === null || row.rule === view.rule) &&
      (!view.show || shows[view.show](row));
    const kept = rows.slice(0, view.cut ?? Infinity).filter(isWanted);
    this.matching = searched(view.sort ? sorts[view.sort](kept) : kept, view.query, wordsOf);
  }

  showPage(first) {
    const total = this.matching.length;
    this.first = Math.max(Math.min(first, total - 1), 0);
    this.page = this.matching.slice(this.first, this.first + PAGE_ROWS);
    this.items = new Map(this.page.map((row, position) => [row, this.item(row, position)]));
    this.openRow = undefined;
    this.find(".rows").replaceChildren(...this.items.values());
    this.find(".empty").hidden = total > 0;
    Object.assign(this.find(".pager input"), { value: total ? this.first + 1 : 0, max: total });
    this.find(".pager [role=status]").textContent =
      `– ${grouped(this.first + this.page.length)} of ${grouped(total)}`;
    // A disabled button would drop the keyboard's focus.
    this.find(".previous").ariaDisabled = !this.first;
    this.find(".next").ariaDisabled = this.first + PAGE_ROWS >= total;
  }

  item(row, position) {
    const rank = this.tab === "decided" ? this.first + position + 1 : row.rank;
    const opener = button(
      "opener",
      () => changeView({ open: row === this.openRow && !wideScreen.matches ? null : row.id }),
      grouped(rank),
    );
    Object.assign(opener, { ariaLabel: `Details of #${rank}`, ariaExpanded: false });
    const line = make("div", "line", opener, ...this.layout.line(row));
    line.addEventListener("click", ({ target }) => {
      // On a narrow screen, the details would push the next buttons away.
      const isForRow = !target.closest(wideScreen.matches ? ".link, .opener" : ".link, button");
      if (isForRow && row !== this.openRow && !isSelectingIn(line)) changeView({ open: row.id });
    });
    return make("li", "row", line);
  }

  showDetails(row) {
    const item = this.items.get(row);
    const top = item?.getBoundingClientRect().top;
    const wasBelow = this.page.indexOf(row) > this.page.indexOf(this.openRow) && this.openRow;
    this.find(".details")?.remove();
    for (const [other, own] of this.items) own.querySelector(".opener").ariaExpanded = other === row;
    item?.append(make("div", "details", make("div", "card", ...this.layout.details(row))));
    if (wasBelow) scrollBy(0, item.getBoundingClientRect().top - top); // The row stays under the finger.
    this.openRow = row;
  }

  turnTo(first) {
    changeView({ first: Math.max(first, 0), open: null });
    this.find(".pager input").value = this.first + 1;
    const above = this.find(".board").getBoundingClientRect().top;
    if (above < 0) scrollBy(0, above);
  }

  focusedRow() {
    return this.page?.find((row) => this.items.get(row).contains(document.activeElement)) ?? this.openRow;
  }

  focusOpenRow() {
    const item = this.items.get(this.openRow ?? this.page[0]);
    item?.querySelector(".opener").focus({ preventScroll: true });
    item?.querySelector(".line").scrollIntoView({ block: "nearest" });
  }

  step(way) {
    const position = this.focusedRow() ? this.matching.indexOf(this.focusedRow()) + way : this.first;
    if (!this.matching?.[position]) return;
    const pages = Math.floor((position - this.first) / PAGE_ROWS);
    changeView(
      { first: Math.max(this.first + pages * PAGE_ROWS, 0), open: this.matching[position].id },
      true,
    );
    this.focusOpenRow();
  }

  // A tie needs a person to choose, so it is never accepted in bulk.
  decideRest(decision) {
    const open = this.matching.filter(isOpen);
    const chosen = decision === "accept" ? open.filter((row) => actionOf(row) && !row.tie) : open;
    const rest =
      open.length > chosen.length
        ? ` Left ${grouped(open.length - chosen.length)} with a tie or no single change.`
        : "";
    decide(
      chosen.map((row) => [row, decision]),
      `${DONE[decision]} ${counted(chosen.length, "finding")}.${rest}`,
    );
  }
}
