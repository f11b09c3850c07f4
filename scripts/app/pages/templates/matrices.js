// What a translated member computes with. Element (i, j) of a matrix is values[start + i * stride + j].
function matrix(rows, columns, values, start = 0, stride = columns) {
  return { rows, columns, values, start, stride };
}

function filled(rows, columns, value) {
  const values = new Array(rows * columns);
  for (let i = 0; i < values.length; i++) values[i] = value;
  return matrix(rows, columns, values);
}

// The matrix at `index` on the first axis of an unpacked array. An array of two axes has only the index 0.
function matrixOf(array, index) {
  const rows = array.shape[array.shape.length - 2];
  const columns = array.shape[array.shape.length - 1];
  return matrix(rows, columns, array.values, index * rows * columns);
}

// A single row or column is repeated to match the other operand, as in NumPy.
function elementwise(formula, a, b = a) {
  const rows = a.rows === 1 ? b.rows : a.rows;
  const columns = a.columns === 1 ? b.columns : a.columns;
  const values = new Array(rows * columns);
  for (let i = 0; i < rows; i++) {
    const aRow = a.start + (a.rows === 1 ? 0 : i * a.stride);
    const bRow = b.start + (b.rows === 1 ? 0 : i * b.stride);
    for (let j = 0; j < columns; j++) {
      const aValue = a.values[a.columns === 1 ? aRow : aRow + j];
      const bValue = b.values[b.columns === 1 ? bRow : bRow + j];
      values[i * columns + j] = formula(aValue, bValue);
    }
  }
  return matrix(rows, columns, values);
}

function product(a, b) {
  const values = new Array(a.rows * b.columns);
  for (let i = 0; i < a.rows; i++) {
    for (let j = 0; j < b.columns; j++) {
      let sum = 0;
      for (let k = 0; k < a.columns; k++) sum += a.values[a.start + i * a.stride + k] * b.values[b.start + k * b.stride + j];
      values[i * b.columns + j] = sum;
    }
  }
  return matrix(a.rows, b.columns, values);
}

// Where one end of a Python slice lies on an axis of this length.
function sliceEnd(end, length) {
  return end < 0 ? Math.max(0, length + end) : Math.min(end, length);
}

function takeRows(a, start, stop) {
  const first = sliceEnd(start, a.rows);
  const rows = Math.max(0, sliceEnd(stop, a.rows) - first);
  return matrix(rows, a.columns, a.values, a.start + first * a.stride, a.stride);
}

function takeColumns(a, start, stop) {
  const first = sliceEnd(start, a.columns);
  const columns = Math.max(0, sliceEnd(stop, a.columns) - first);
  return matrix(a.rows, columns, a.values, a.start + first, a.stride);
}

function sumRows(a) {
  return product(filled(1, a.rows, 1), a);
}

function sumColumns(a) {
  return product(a, filled(a.columns, 1, 1));
}
