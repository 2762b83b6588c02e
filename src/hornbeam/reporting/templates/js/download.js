// The decided findings as a CSV file. The cells come guarded against formulas.

const FILE_NAME = "decisions.csv";

function csvLine(row, id) {
  const own = { score: String(row.score ?? ""), decision: decisionOf(row), id, ...correctedCells(row) };
  const cells = data.columns.map((column) => own[column] ?? cellOf(row, column));
  return cells.map((cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join();
}

function download() {
  const rows = decidedRows();
  const linesOf = (row) => [row.id, ...(row.repeats ?? [])].map((id) => csvLine(row, id));
  const lines = [data.columns.join(), ...rows.flatMap(linesOf)].map((line) => `${line}\n`);
  const link = make("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  link.download = FILE_NAME;
  link.click();
  decisions.isDownloaded = true;
  announce(
    `Downloaded ${counted(rows.length, "decision")}. Next: hornbeam apply GRAPH --decisions ${FILE_NAME} -o FILE`,
  );
}

function downloadIfConsistent() {
  if (!bearings.clashes.size) return download();
  const dialog = byId("contradictions");
  dialog
    .querySelector("ol")
    .replaceChildren(...[...bearings.clashes.keys()].slice(0, MOST_IN_DIALOG).map(briefRow));
  refreshControls();
  dialog.showModal();
}
