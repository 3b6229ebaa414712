// Draws a row, with the words highlighted in which it differs from others.

const WORD = /([\p{L}\p{M}\p{N}]+)/u;
const CHARACTERS_BESIDE_TEXT = 80;
// A row shows this many characters of its text and of a field, and this many fields, until all of it is asked for.
const SHORT = { text: 300, value: 100, fields: 12 };
const WHOLE = { text: Infinity, value: Infinity, fields: Infinity };

const folded = (text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
const cut = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

// Marks each word that one of the other texts lacks.
function withDifferences(text, others) {
  const wordsOf = (other) => new Set(other.split(WORD));
  const [exact, loose] = [others.map(wordsOf), others.map(folded).map(wordsOf)];
  const shown = document.createDocumentFragment();
  text.split(WORD).forEach((piece, place) => {
    const isWord = place % 2 === 1;
    if (!isWord || exact.every((words) => words.has(piece))) return shown.append(piece);
    const parts = folded(piece).split(WORD).filter((_, part) => part % 2 === 1);
    const isSlight = loose.every((words) => parts.every((part) => words.has(part)));
    return shown.append(element('mark', isSlight ? 'slight' : '', piece));
  });
  return shown;
}

// A row's values by their columns. Those of a column that repeats are joined.
function valuesOf(row) {
  row.values ??= [...row.parts ?? [], ...row.fields.filter((field) => !row.parts?.some(([key]) => key === field[0]))].reduce(
    (values, [key, value]) => values.set(key, values.has(key) ? `${values.get(key)}; ${value}` : value),
    new Map(),
  );
  return row.values;
}

function rowElement(row, others, limits = SHORT) {
  const fields = row.fields.slice(0, limits.fields).map(([key, value]) => {
    // A field that the other row lacks does not count as a difference.
    const rivals = others.map((other) => valuesOf(other).get(key)).filter(Boolean);
    const shown = element('bdi', '', withDifferences(cut(value, limits.value), rivals));
    return element('span', 'field', element('bdi', 'key', key), ' ', shown, ' ');
  });
  const text = element('span', 'text', withDifferences(cut(row.text, limits.text), others.map((other) => other.text)));
  const fitsBeside = [row, ...others].every((one) => one.fields.flat().join(' ').length <= CHARACTERS_BESIDE_TEXT);
  const made = element('div', fields.length && fitsBeside ? 'row beside' : 'row', element('span', 'label', row.label), text);
  const isCut = row.text.length > limits.text || row.fields.length > limits.fields
    || row.fields.some(([, value]) => value.length > limits.value);
  if (isCut) fields.push(button('link whole', 'Show all of this row', () => made.replaceWith(rowElement(row, others, WHOLE)), 'w'));
  if (fields.length) made.appendChild(element('span', 'fields')).append(...fields);
  return made;
}
