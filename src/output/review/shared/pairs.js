// Draws a pair of rows as a line, with the buttons for a verdict, and with the reasons for its score.

// The ids of the lines whose comparison is open, so that it stays open when they are drawn again.
const compared = new Set();

// `verdict` returns true for "same", false for "different", and null for none. `mark` is given the same.
function verdictButtons(verdict, mark) {
  const same = button('same', 'Same', () => mark(true), 's');
  const different = button('different', 'Different', () => mark(false), 'd');
  const unmark = button('unmark', 'Unmark', () => mark(null), 'u');
  const made = element('div', 'verdict', same, different, unmark);
  made.update = () => {
    same.setAttribute('aria-pressed', verdict() === true);
    different.setAttribute('aria-pressed', verdict() === false);
    unmark.disabled = verdict() === null;
  };
  made.update();
  return made;
}

const weightKind = (weight) => (Math.abs(weight) < 0.05 ? '' : ['against', 'for'][Number(weight > 0)]);

// Says how each column agrees, and what that added to the log-odds of the score.
function columnReasons(columns) {
  const reason = ([name, level, weight]) => element('span', `reason ${weightKind(weight)}`,
    element('bdi', 'key', name), ` ${level}`, element('b', '', weightKind(weight) && ` ${signed(weight)}`), ' ');
  return columns.filter(([, level]) => level !== 'missing').map(reason);
}

// The whole values of two rows side by side, each with how they agree, and then all else that made the score.
function comparison({ rows: [left, right], columns = [], others = [], chain }) {
  const levels = new Map(columns.map(([name, level, weight]) => [name, [level, weight]]));
  const plainly = (a, b) => {
    if (!a || !b) return 'one is empty';
    return folded(a) === folded(b) ? 'equal' : 'not equal';
  };
  const weighed = (words, weight) => element('span', `agreement reason ${weightKind(weight)}`,
    words, element('b', '', weightKind(weight) && ` ${signed(weight)}`));
  const entry = (name, a = '', b = '') => {
    const [level, weight] = levels.get(name) ?? [plainly(a, b), 0];
    levels.delete(name);
    const value = (own, other) => element('bdi', 'value', withDifferences(own, other ? [other] : []));
    return element('div', 'entry', element('bdi', 'key', name), value(a, b), value(b, a), weighed(level, weight));
  };
  // The name of a paired column gives its names in both sources, and that of a joined one each of its parts.
  const namesIn = (name) => [name, ...name.split(/ \/ |\+/)];
  const valueIn = (row, name) => valuesOf(row).get(name) ?? [...new Set(namesIn(name).map((part) => valuesOf(row).get(part)))].filter(Boolean).join(' ');
  const weighedNames = [...levels.keys()].filter((name) => valueIn(left, name) || valueIn(right, name));
  const covered = new Set(weighedNames.flatMap(namesIn));
  const otherNames = new Set([...valuesOf(left).keys(), ...valuesOf(right).keys()].filter((name) => !covered.has(name)));
  const fields = [...weighedNames, ...otherNames].map((name) => entry(name, valueIn(left, name), valueIn(right, name)));
  const head = element('div', 'entry head', ...['Column', left.label, right.label, 'How they agree'].map((words) => element('b', '', words)));
  const made = element('div', 'comparison', head, entry('text', left.text, right.text));
  fields.forEach((field) => made.append(field));
  const further = [...levels].filter(([, [level]]) => level !== 'missing').map(([name, [level, weight]]) => [`${name}: ${level}`, weight]);
  const reasons = [...further, ...others].map(([words, weight]) => element('li', '', weighed(words, weight)));
  const lead = element('p', 'key', 'A plus speaks for a match, and a minus against.');
  // Where no column has a weight of its own, these are the whole answer, and many specifications may follow.
  if (reasons.length) made[columns.length ? 'append' : 'prepend'](element('ul', '', ...reasons), lead);
  if (chain?.length > 2) made.append(element('p', 'key', 'The links that join them:'), ...chain.map((row) => rowElement(row, [left])));
  return made;
}

// Adds a button to a line that opens the comparison of its pair.
function addComparison(line, pair) {
  const { id } = line.dataset;
  const toggle = button('link why', 'Why?', () => {
    if (!compared.delete(id)) compared.add(id);
    show();
  }, 'e');
  const show = () => {
    line.querySelector('.comparison')?.remove();
    if (compared.has(id)) line.append(comparison(pair));
    toggle.setAttribute('aria-expanded', compared.has(id));
  };
  line.querySelector('.reasons').append(toggle);
  show();
}

// `rows` are those of the pair's rows that are drawn.
function pairLine(pair, id, buttons, rows = pair.rows) {
  const fate = `${pair.is_linked ? 'linked' : 'not linked'}, ${pair.is_together ? 'one cluster' : 'apart'}`;
  const score = element('div', 'outcome', element('b', 'score', pair.score.toFixed(3)), element('small', 'fate', fate));
  const shown = rows.map((row) => rowElement(row, pair.rows.filter((other) => other !== row)));
  const reasons = element('div', 'reasons', pair.because && element('span', 'because', pair.because, ' '), ...columnReasons(pair.columns));
  const made = line('pair', id, score, element('div', '', ...shown, reasons), buttons);
  addComparison(made, pair);
  return made;
}
