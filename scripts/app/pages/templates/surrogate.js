// The model at one point. The formulas above are translated from simjury's own.
const model = JSON.parse(document.getElementById("model").textContent);

function unpack(packed) {
  const text = atob(packed.base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return { shape: packed.shape, values: new (packed.size === 4 ? Float32Array : Float64Array)(bytes.buffer) };
}

const levels = model.levels.map(level => ({ ...level, kernels: level.kernels.map(unpack), bend: unpack(level.bend) }));
const region = model.region && { ...model.region, failed: unpack(model.region.failed), succeeded: unpack(model.region.succeeded) };

function toUnit(value, input) {
  const linear = input.scale === "log" ? Math.log : Number;
  return (linear(value) - linear(input.min)) / (linear(input.max) - linear(input.min));
}

function applyLayer(kernel, member, x) {
  const [, width, columns] = kernel.shape;
  return Array.from({ length: width }, (_, row) => {
    const start = (member * width + row) * columns;
    return x.reduce((sum, value, i) => sum + kernel.values[start + i] * value, kernel.values[start + x.length]);
  });
}

// Level 0 is the cheapest fidelity, and the last is the model itself.
function predict(point, level = levels.length - 1) {
  const { inputs, kernels, bend, link, trend } = levels[level];
  const unit = [...point.map((value, i) => toUnit(value, inputs[i])), ...features[level](point, place => predict(place, level - 1))];
  const centred = unit.map(u => 2 * u - 1), members = bend.shape[0], total = link.map(() => 0);
  const offsets = link.map((_, i) => trend ? trend[i].reduce((sum, slope, j) => sum + slope * centred[j], 0) : 0);
  for (let member = 0; member < members; member++) {
    let x = centred.map((c, i) => warp(c, bend.values[member * unit.length + i]));
    kernels.forEach((kernel, layer) => { x = applyLayer(kernel, member, layer ? x.map(activations[level]) : x); });
    x.forEach((t, i) => { total[i] += physical(t + offsets[i], ...link[i]); });
  }
  return total.map(sum => sum / members);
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
