// The slider that cuts a list at a score, under a chart of the scores by rank.

const CHART_POINTS = 200;

class Cut {
  constructor(figure, rows, claim) {
    Object.assign(this, { figure, claim, scores: rows.map((row) => row.score ?? 0) });
    this.slider = figure.querySelector("input");
    this.slider.max = rows.length;
    this.slider.addEventListener("input", () =>
      changeView({ cut: this.slider.valueAsNumber, first: 0 }, true),
    );
    this.slider.addEventListener("pointerup", rememberScreen);
    const steps = Math.min(rows.length, CHART_POINTS);
    const points = Array.from({ length: steps }, (_, step) => {
      const height = 1 - this.scores[Math.floor((step * rows.length) / steps)];
      return `${step / steps},${height} ${(step + 1) / steps},${height}`;
    });
    figure.querySelector("polygon").setAttribute("points", `0,1 ${points.join(" ")} 1,1`);
  }

  show(cut) {
    const count = Math.min(cut ?? Infinity, this.scores.length);
    const expected = this.scores.slice(0, count).reduce((sum, score) => sum + score);
    const atCut = `Cut at score ${this.scores[count - 1].toFixed(2)}`;
    const share = expected / count;
    const estimate = this.claim
      ? `About ${grouped(Math.round(expected))} ${this.claim} (${percent(share)}).`
      : `Their mean score is ${share.toFixed(2)}, which is not a probability.`;
    this.slider.value = count;
    this.slider.ariaValueText = `${atCut}: the best ${count}`;
    this.figure.querySelector("rect").setAttribute("x", count / this.scores.length);
    const kept = count < this.scores.length ? `the best ${grouped(count)}` : `all ${grouped(count)}`;
    this.figure
      .querySelector("output")
      .replaceChildren(make("strong", "", `${atCut}: ${kept}.`), " ", estimate);
  }
}
