// The form: read the fields, flag what is wrong with them, and show the prediction.
const extrapolate = document.getElementById("extrapolate");
const fields = Array.from(document.querySelectorAll("tr.input"), (row, i) => ({
  ...model.inputs[i],
  accepted: model.accepted[i],
  text: row.querySelector("[type=text]"),
  slider: row.querySelector("[type=range]"),
  note: row.querySelector(".note"),
}));

function parse(text) {
  const plain = text.trim().replace("\u2212", "-").replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

// A value at this share of the range, with just enough digits to tell it from its neighbours.
function moveTo(field, share) {
  const { min, max } = field;
  const exact = field.scale === "log" ? min * (max / min) ** share : min + share * (max - min);
  const digits = Math.min(17, 4 + Math.max(0, Math.ceil(Math.log10(Math.abs(exact) / (max - min)))));
  if (share <= 0) field.text.value = min;
  else if (share >= 1) field.text.value = max;
  else field.text.value = Math.min(max, Math.max(min, Number(exact.toPrecision(digits))));
}

// Returns the field's place in the unit cube, what is wrong with it, and whether that rules out a prediction.
function read(field) {
  const value = parse(field.text.value);
  const unit = toUnit(value, field);
  const outside = value < field.accepted[0] || value > field.accepted[1];
  let flag = "";
  // A comma before three digits could group thousands, or be the decimal mark.
  const grouped = /^\s*[+\u2212-]?[1-9]\d{0,2},\d{3}\s*$/.test(field.text.value);
  if (grouped) flag = `${field.name} could be ${value} or ${field.text.value.replace(",", "").trim()}. Type one of those.`;
  else if (!Number.isFinite(value)) flag = `${field.name} needs a number, such as 1.5, 1,5 or 2e-3.`;
  else if (!Number.isFinite(unit) && field.scale === "log") flag = `${field.name} must be positive.`;
  else if (outside) flag = `${field.name} = ${value} is outside its range, ${field.min} to ${field.max}. The claim does not hold there.`;
  field.text.setAttribute("aria-invalid", Boolean(flag));
  field.note.textContent = Number.isFinite(value) && !grouped && field.text.value.includes(",") ? `read as ${value}` : "";
  if (Number.isFinite(unit)) field.slider.value = unit;
  return { value, unit, flag, refused: grouped || !Number.isFinite(unit) || (outside && !extrapolate.checked) };
}

function describeInterval(predicted, output) {
  if (model.claim.error >= 1) return "no bound";
  return claimedInterval(predicted, model.claim.error, output.floor).map(end => end.toPrecision(7)).join(" to ");
}

function update() {
  const readings = fields.map(read);
  const unit = readings.map(reading => reading.unit);
  const flags = readings.map(reading => reading.flag).filter(Boolean);
  const predictions = readings.some(reading => reading.refused) ? null : predict(readings.map(reading => reading.value));
  if (predictions && isExcluded(unit)) flags.push("This point lies where the solver fails. The claim does not hold there.");
  document.getElementById("flags").replaceChildren(
    ...flags.map(flag => Object.assign(document.createElement("p"), { className: "bad", textContent: flag })),
  );
  document.getElementById("results").classList.toggle("unclaimed", flags.length > 0);
  document.querySelectorAll("tr.output").forEach((row, i) => {
    row.querySelector("output").textContent = predictions ? predictions[i].toPrecision(7) : "\u2013";
    row.querySelector(".interval").textContent =
      model.claim && !flags.length ? describeInterval(predictions[i], model.outputs[i]) : "no claim";
  });
}

for (const field of fields) {
  moveTo(field, 0.5);
  field.text.addEventListener("input", update);
  field.slider.addEventListener("input", () => {
    moveTo(field, Number(field.slider.value));
    update();
  });
}
extrapolate.addEventListener("change", update);
update();
