// The cards of the report: a pair, a cluster, and a verdict.

const marks = new Marks();

function markButtons(left, right) {
  return verdictButtons(() => marks.get(left, right), (isSame) => {
    marks.set(left, right, isSame);
    showMarks();
  });
}

function showMarks() {
  byId('list').querySelectorAll('.verdict').forEach((buttons) => buttons.update());
  const changed = `${number(marks.changeCount)} changed here${marks.hasUnsaved ? ', not downloaded' : ''}`;
  byId('tally').textContent = `${counted(marks.verdicts().length, 'override')}, ${changed}`;
  byId('undo').disabled = !marks.canUndo;
  const objection = marks.objection();
  warn('contradiction', objection && `${objection} textjoin will refuse the file until one of the marks goes.`);
}

function pairCard(pair) {
  const rows = pair.rows.map((place) => data.rows[place]);
  return element('article', '', pairLine({ ...pair, rows }, pair.rows, markButtons(rows[0].cells, rows[1].cells)));
}

// A mark compares a row with the `reference`, which is at first the canonical row. `count` rows are drawn.
function clusterCard(cluster, reference = cluster.rows[0], count = data.first_rows) {
  const redraw = (...choices) => {
    const id = card.querySelector('.current')?.dataset.id;
    const next = clusterCard(cluster, ...choices);
    card.replaceWith(next);
    const own = [...next.querySelectorAll('.line[data-id]')];
    if (id) choose(own.find((one) => one.dataset.id === id) ?? own[0]);
  };
  const places = cluster.rows.slice(0, count).filter((place) => place !== reference);
  const [first, others] = [data.rows[reference], places.map((place) => data.rows[place])];
  const facts = [counted(cluster.size, 'row')];
  if (others.length + 1 < cluster.size) facts.push(`${number(others.length + 1)} shown`);
  if (cluster.lowest_score !== null) facts.push(`lowest score ${cluster.lowest_score.toFixed(3)}`);
  const heading = element('h3', '', `Cluster ${cluster.id} `, element('small', '', facts.join(', ')));
  const badge = element('span', 'badge', reference === cluster.rows[0] ? 'canonical' : 'compared with');
  const head = element('div', 'line canonical', rowElement(first, others.slice(0, data.first_rows)), badge);
  const otherLine = (row, place) => {
    const compare = button('link compare', 'Compare the others with this row', () => redraw(places[place], count), 'r');
    const body = element('div', '', rowElement(row, [first]), element('div', 'reasons', cluster.size > 2 && compare));
    return line('', `${cluster.id} ${places[place]}`, body, markButtons(first.cells, row.cells));
  };
  const card = element('article', '', heading, head, ...others.map(otherLine));
  if (count < cluster.rows.length) {
    const more = Math.min(10 * count, cluster.rows.length);
    const open = button('link open', `Show ${counted(more - count, 'more row')}`, () => redraw(reference, more), 'o');
    card.append(line('', `${cluster.id} more`, element('div', '', open)));
  } else if (cluster.rows.length < cluster.size) {
    card.append(element('div', 'line key', 'The report has no room for the other rows. textjoin review shows them all.'));
  }
  return card;
}

function verdictCard(verdict) {
  const { left, right } = verdict;
  const [a, b] = [left, right].map((cells) => rowOf(cells) ?? { label: cells.join(':'), text: '(not in this report)', fields: [] });
  const origin = element('small', 'fate', marks.isOfJob(verdict) ? 'in the job’s overrides' : 'marked here');
  const rows = element('div', '', rowElement(a, [b]), rowElement(b, [a]));
  return element('article', '', line('pair', [left, right], origin, rows, markButtons(left, right)));
}
