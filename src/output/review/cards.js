// Draws a pair or a cluster as a card, with its differences highlighted. Each card has targets: the lines on which the
// reviewer can give a verdict.

const WORD = /([\p{L}\p{M}\p{N}]+)/u;
const CHARACTERS_BESIDE_TEXT = 80;
const VERDICTS = [['Same', true], ['Different', false], ['Unmark', null]];

const folded = (text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

// Marks each word that one of the other texts lacks.
function withDifferences(text, others) {
  const wordsOf = (other) => new Set(other.split(WORD));
  const [exact, loose] = [others.map(wordsOf), others.map(folded).map(wordsOf)];
  return text.split(WORD).map((piece, place) => {
    const isWord = place % 2 === 1;
    if (!isWord || exact.every((words) => words.has(piece))) return piece;
    const parts = folded(piece).split(WORD).filter((_, part) => part % 2 === 1);
    return element('mark', loose.every((words) => parts.every((part) => words.has(part))) ? 'slight' : '', piece);
  });
}

function rowElement(row, others) {
  const valuesOf = (other, key) => other.fields.filter(([name]) => name === key).map(([, value]) => value).join(' ');
  const fields = row.fields.map(([key, value]) => {
    // A field that the other row lacks does not count as a difference.
    const rivals = others.map((other) => valuesOf(other, key)).filter(Boolean);
    const shown = element('bdi', '', ...withDifferences(value, rivals));
    return element('span', 'field', element('bdi', 'key', key), ' ', shown, ' ');
  });
  if (row.more_fields > 0) fields.push(element('span', 'key', `and ${number(row.more_fields)} more`));
  const text = element('span', 'text', ...withDifferences(row.text, others.map((other) => other.text)));
  const fitsBeside = [row, ...others].every((one) => one.fields.flat().join(' ').length <= CHARACTERS_BESIDE_TEXT);
  const layout = fields.length && fitsBeside ? 'row beside' : 'row';
  const made = element('div', layout, element('span', 'label', row.label), text);
  if (fields.length) made.append(element('span', 'fields', ...fields));
  return made;
}

function target(line, left, right) {
  const buttons = VERDICTS.map(([name]) => element('button', name.toLowerCase(), name));
  line.append(element('div', 'verdict', ...buttons));
  return { line, buttons, left: left.cells, right: right.cells };
}

// Says how each column agrees, and what that added to the log-odds of the score.
function reasons(columns) {
  const reason = ([name, level, weight]) => {
    const added = Math.abs(weight) < 0.05 ? '' : ` ${weight > 0 ? '+' : '\u2212'}${Math.abs(weight).toFixed(1)}`;
    const kind = added ? (weight > 0 ? 'for' : 'against') : '';
    return element('span', `reason ${kind}`, element('bdi', 'key', name), ` ${level}`, element('b', '', added), ' ');
  };
  return element('div', 'reasons', ...columns.filter(([, level]) => level !== 'missing').map(reason));
}

function pairCard(pair) {
  const [left, right] = pair.rows.map((place) => data.rows[place]);
  const fate = `${pair.is_linked ? 'linked' : 'not linked'}, ${pair.is_together ? 'one cluster' : 'apart'}`;
  const score = element('div', '', element('b', 'score', pair.score.toFixed(3)), element('small', 'fate', fate));
  const rows = element('div', '', rowElement(left, [right]), rowElement(right, [left]));
  if (pair.columns.length) rows.append(reasons(pair.columns));
  const line = element('div', 'line pair', score, rows);
  return { card: element('article', '', line), targets: [target(line, left, right)] };
}

function clusterCard(cluster) {
  const [canonical, ...others] = cluster.rows.map((place) => data.rows[place]);
  const facts = [counted(cluster.size, 'row')];
  if (cluster.rows.length < cluster.size) facts.push(`${cluster.rows.length} shown`);
  if (cluster.lowest_score !== null) facts.push(`lowest score ${cluster.lowest_score.toFixed(3)}`);
  const heading = element('h3', '', `Cluster ${cluster.id} `, element('small', '', facts.join(', ')));
  const first = element('div', 'line canonical', rowElement(canonical, others), element('span', 'badge', 'canonical'));
  const targets = others.map((row) => target(element('div', 'line', rowElement(row, [canonical])), canonical, row));
  return { card: element('article', '', heading, first, ...targets.map(({ line }) => line)), targets };
}
