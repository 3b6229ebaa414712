// The view of one row: its cluster, which can be split, and its nearest rows outside, with which it can be merged.

// The row that was opened last, with which any other can be compared.
let opened = null;
// The rows of its cluster that are ticked for a split.
const ticked = new Set();

const openRow = (row) => go({ view: 'row', row: row.number });

function openButton(row) {
  return button('link open', `Open ${row.label}`, () => openRow(row), 'o');
}

// `rows` are those of the pair's rows that are drawn. The key opens the last.
function livePair(pair, rows = pair.rows) {
  const [left, right] = pair.rows;
  const buttons = verdictButtons(() => pair.verdict, (isSame) => mark(left.cells, right.cells, isSame));
  const made = pairLine(pair, `${left.number} ${right.number}`, buttons, rows);
  const links = rows.map(openButton);
  links.slice(0, -1).forEach((link) => link.removeAttribute('data-key'));
  if (!pair.is_together) {
    const merge = () => inTurn(() => change({ ask: 'merge', rows: [left.number, right.number] }, 'Merged.'));
    links.push(button('link merge', `Merge their clusters (${number(left.size)} + ${counted(right.size, 'row')})`, merge, 'm'));
  }
  made.querySelector('.reasons').append(element('div', '', made.querySelector('.why'), ...links));
  return made;
}

function showTicks() {
  byId('list').querySelectorAll('.pick input').forEach((box) => Object.assign(box, { checked: ticked.has(Number(box.value)) }));
  const split = byId('list').querySelector('.split');
  if (split) Object.assign(split, { disabled: ticked.size === 0, textContent: `Split off ${counted(ticked.size, 'ticked row')}` });
}

function tickBox(row) {
  const box = Object.assign(element('input'), { type: 'checkbox', value: row.number, checked: ticked.has(row.number) });
  box.dataset.key = 'x';
  box.addEventListener('change', () => {
    if (!ticked.delete(row.number)) ticked.add(row.number);
    showTicks();
  });
  return element('label', 'pick', box, ' Tick');
}

function splitControls(found) {
  const filter = Object.assign(element('input', 'filter'), { type: 'search', value: route.filter ?? '', placeholder: 'Filter by words' });
  filter.setAttribute('aria-label', 'Filter the rows of this cluster');
  filter.addEventListener('change', () => stay({ filter: filter.value }));
  const tick = (rows) => () => {
    if (rows.length === 0) ticked.clear();
    rows.forEach((row) => ticked.add(row));
    showTicks();
  };
  const split = button('split main', '', () => inTurn(() => change({ ask: 'split', rows: [...ticked] }, 'Split.')));
  split.dataset.pageKey = 'b';
  queueMicrotask(showTicks);
  const all = route.filter && button('tick-found', `Tick the ${counted(found.length, 'row')} with these words`, tick(found));
  return element('div', 'controls', filter, all, button('', 'Untick all', tick([])), split, element('kbd', '', 'b'));
}

async function rowView() {
  const { row, members, found, nearest } = await ask({ ask: 'cluster', row: route.row, filter: route.filter ?? '', count: route.count });
  if (opened?.cluster !== row.cluster || opened.size !== row.size) ticked.clear();
  opened = row;
  const card = (pair, ...more) => () => {
    const made = livePair(pair, [pair.rows[1]]);
    made.querySelector('.reasons').prepend(...more.map((make) => make(pair.rows[1])));
    return element('article', '', made);
  };
  const own = () => element('div', '', rowElement(row, []), row.size > 1 && element('div', 'reasons', tickBox(row)));
  const heading = (words) => () => element('h2', '', words);
  const cards = [() => element('article', 'focus', line('', 'opened', own()))];
  if (row.size > 1) {
    cards.push(heading(`The other rows of cluster ${row.cluster}`), () => splitControls(found));
    cards.push(...members.map((pair) => card(pair, tickBox)), ...moreCard(members.length, found.filter((other) => other !== row.number).length));
  }
  cards.push(heading(nearest.length ? 'The nearest rows outside its cluster' : 'No row outside its cluster comes near'));
  const place = row.size > 1 ? `is in cluster ${row.cluster}, which has ${counted(row.size, 'row')}` : `is alone in cluster ${row.cluster}`;
  return {
    words: `Row ${row.label} ${place}. To compare it with any other row, search for that row.`,
    cards: [...cards, ...nearest.map((pair) => card(pair))],
    rows: [row, ...[...members, ...nearest].map((pair) => pair.rows[1])],
    advances: false,
  };
}
