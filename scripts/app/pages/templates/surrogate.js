// The model at one point. `means` and `features`, one for each fidelity, are translated from simjury's own code.
const model = JSON.parse(document.getElementById("model").textContent);

function unpack(packed) {
  const text = atob(packed.base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const Floats = packed.size === 4 ? Float32Array : Float64Array;
  return { shape: packed.shape, values: new Floats(bytes.buffer) };
}

const levels = model.levels.map(level => ({ inputs: level.inputs, arrays: level.arrays.map(unpack) }));
const region = model.region && { ...model.region, failed: unpack(model.region.failed), succeeded: unpack(model.region.succeeded) };

function toUnit(value, input) {
  const linear = input.scale === "log" ? Math.log : Number;
  return (linear(value) - linear(input.min)) / (linear(input.max) - linear(input.min));
}

// Level 0 is the lowest fidelity, and the last is the model itself.
function predict(point, level = levels.length - 1) {
  const { inputs, arrays } = levels[level];
  const unit = point.map((value, i) => toUnit(value, inputs[i]));
  unit.push(...features[level](point, place => predict(place, level - 1)));
  return means[level](matrix(unit.length, 1, unit), arrays).values;
}

function distanceToNearest(known, point) {
  let least = Infinity;
  for (let start = 0; start < known.values.length; start += point.length) {
    least = Math.min(least, point.reduce((sum, value, i) => sum + (value - known.values[start + i]) ** 2, 0));
  }
  return Math.sqrt(least);
}

function isExcluded(unit) {
  if (!region) return false;
  const point = unit.map((u, i) => u * region.weights[i]);
  return distanceToNearest(region.failed, point) <= region.reach * distanceToNearest(region.succeeded, point);
}
