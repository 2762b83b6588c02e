// The right value of a wrong fact, as the reviewer wrote it.
//
// It is kept like a decision, under the id of the fact, so every row that removes that fact has it.

const isCorrectable = (row) => ["remove", "replace"].includes(actionOf(row)) && !row.earlier;
const correctionRow = (row) => ({ id: `${CORRECTION}${row.id.split("-").slice(1, 4).join("-")}` });
const correctionOf = (row) =>
  isCorrectable(row) && decisionOf(row) === "accept" ? decisionOf(correctionRow(row)) : "";

// The cells that a correction changes in the download, guarded against formulas as the others are.
function correctedCells(row) {
  const text = correctionOf(row);
  const replacement = /^['"\s]*[=+\-@]/.test(text) && !/^-[\d.]+$/.test(text) ? `'${text}` : text;
  return text ? { action: "replace", replaces: "object", replacement } : {};
}

function correctionField(row) {
  if (!isCorrectable(row)) return null;
  const heading = `Or write the right ${{ edge: "node's id", label: "label" }[cellOf(row, "kind")] ?? "value"}`;
  const input = make("input", "");
  Object.assign(input, { ariaLabel: heading, value: correctionOf(row), placeholder: cellOf(row, "object") });
  const form = make("form", "way", input, make("button", "accept", "Replace"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const changes = [
      [row, text && "accept"],
      [correctionRow(row), text],
    ];
    decide(changes, `${text ? "Corrected" : "Cleared"} ${placeOf(row)}.`);
  });
  return block(heading, [form]);
}
