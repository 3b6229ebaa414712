// The two lists, the search and the keyboard.

// Cards are drawn as the reviewer scrolls near them, so that the page opens at once. A card may have ten DOM elements
// or ten thousand, so the size of a batch is counted in elements.
const BATCH_ELEMENTS = 1000;

const marks = new Marks();
const clusters = [...data.largest, ...data.least_certain];
const ORDERS = {
  score: (a, b) => (a.lowest_score ?? 2) - (b.lowest_score ?? 2) || a.id - b.id,
  size: (a, b) => b.size - a.size || a.id - b.id,
};
const VIEWS = {
  pairs: { items: () => data.pairs, draw: pairCard, describe: describePairs },
  clusters: { items: () => clusters.sort(ORDERS[byId('order').value]), draw: clusterCard, describe: describeClusters },
};
const list = { view: 'pairs', items: [], drawn: 0, targets: [], cursor: 0 };

function describePairs() {
  const some = data.pairs.length < scoredPairs ? `${number(data.pairs.length)} of` : 'all';
  return `Showing ${some} ${counted(scoredPairs, 'scored pair')}, nearest the threshold first.`;
}

function describeClusters() {
  const all = data.summary.clustering.clusters_with_duplicates;
  const which = clusters.length === all
    ? `all ${counted(all, 'cluster')} with duplicates`
    : `${number(clusters.length)} of ${number(all)} clusters with duplicates: the ${number(data.largest.length)} `
      + `largest, and the ${number(data.least_certain.length)} others with the lowest score inside`;
  return `Showing ${which}, with at most ${data.caps.rows} rows each. A mark compares a row with the canonical row.`;
}

function searchText(row) {
  row.searchText ??= folded([row.label, row.text, ...row.fields.map(([, value]) => value)].join('\n'));
  return row.searchText;
}

function search(items, query) {
  const cluster = query.match(/^cluster (\d+)$/)?.[1];
  const terms = query.split(/\s+/);
  const matches = (row) => `${row.cluster}` === cluster || terms.every((term) => searchText(row).includes(term));
  return items.filter((item) => item.rows.some((place) => matches(data.rows[place])));
}

function show(name) {
  const view = VIEWS[name];
  const query = folded(byId('search').value).trim();
  const items = query ? search(view.items(), query) : view.items();
  Object.assign(list, { view: name, items, drawn: 0, targets: [], cursor: 0 });
  for (const other of Object.keys(VIEWS)) byId(`show-${other}`).ariaPressed = other === name;
  byId('order').hidden = name !== 'clusters';
  const { text, fields, value } = data.caps;
  byId('selection').replaceChildren(
    element('b', '', query ? `${number(items.length)} found in this selection. ` : ''),
    `${view.describe()} Texts are cut at ${text} characters, fields at ${value}, and a row at ${fields} fields.`,
  );
  byId('list').replaceChildren();
  drawMore();
  list.targets[0]?.line.classList.add('current');
  if (byId('selection').getBoundingClientRect().top < 0) byId('selection').scrollIntoView();
}

function drawMore() {
  for (let elements = 0; elements < BATCH_ELEMENTS && list.drawn < list.items.length; list.drawn += 1) {
    const { card, targets } = VIEWS[list.view].draw(list.items[list.drawn]);
    elements += card.querySelectorAll('*').length;
    for (const target of targets) {
      const place = list.targets.push(target) - 1;
      target.line.addEventListener('click', (event) => {
        moveTo(place);
        const pressed = VERDICTS[target.buttons.indexOf(event.target)];
        if (pressed) mark(pressed[1]);
      });
      showVerdict(target);
    }
    byId('list').append(card);
  }
  byId('more').hidden = list.drawn === list.items.length;
}

function targetAt(place) {
  while (place >= list.targets.length && list.drawn < list.items.length) drawMore();
  return list.targets[place];
}

function moveTo(place) {
  const target = targetAt(place);
  if (!target) return;
  list.targets[list.cursor].line.classList.remove('current');
  list.cursor = place;
  target.line.classList.add('current');
  target.line.scrollIntoView({ block: 'nearest' });
}

function moveToUnmarked() {
  const isMarked = (target) => target && marks.get(target.left, target.right) !== null;
  let place = list.cursor + 1;
  while (isMarked(targetAt(place))) place += 1;
  moveTo(place);
}

function mark(isSame) {
  const target = list.targets[list.cursor];
  if (!target) return;
  marks.set(target.left, target.right, isSame);
  showVerdict(target);
  showTally();
}

function markAndMove(isSame) {
  mark(isSame);
  moveTo(list.cursor + 1);
}

function showVerdict({ left, right, buttons: [same, different, unmark] }) {
  const isSame = marks.get(left, right);
  same.ariaPressed = isSame === true;
  different.ariaPressed = isSame === false;
  unmark.disabled = isSame === null;
}

function showTally() {
  const changed = `${number(marks.changeCount)} changed here${marks.hasUnsaved ? ', not downloaded' : ''}`;
  byId('tally').textContent = `${counted(marks.verdicts().length, 'override')}, ${changed}`;
  const clash = marks.contradiction();
  byId('contradiction').hidden = !clash;
  byId('contradiction').textContent = clash
    ? `${clash.left.join(':')} and ${clash.right.join(':')} are marked different, but other marks make them the same. `
      + 'textjoin will refuse the file until one of them goes.'
    : '';
}

const KEYS = new Map(Object.entries({
  j: () => moveTo(list.cursor + 1),
  k: () => moveTo(list.cursor - 1),
  n: moveToUnmarked,
  s: () => markAndMove(true),
  d: () => markAndMove(false),
  u: () => mark(null),
  p: () => show('pairs'),
  c: () => show('clusters'),
  '/': () => {
    byId('search').focus();
    byId('search').select();
  },
}));
KEYS.set('arrowdown', KEYS.get('j')).set('arrowup', KEYS.get('k'));

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.target === byId('search')) {
    if (key !== 'enter' && key !== 'escape') return;
    event.target.blur();
  } else {
    if (!KEYS.has(key) || (event.target === byId('order') && key.startsWith('arrow'))) return;
    // Ignore key repeat for verdicts, so that holding a key down does not mark pairs that nobody has read.
    if (!(event.repeat && (key === 's' || key === 'd'))) KEYS.get(key)();
  }
  event.preventDefault();
}

function listen() {
  const clicks = { 'show-pairs': 'p', 'show-clusters': 'c', next: 'j', previous: 'k', 'next-unmarked': 'n' };
  for (const [id, key] of Object.entries(clicks)) byId(id).addEventListener('click', KEYS.get(key));
  byId('more').addEventListener('click', drawMore);
  byId('download').addEventListener('click', () => {
    marks.download();
    showTally();
  });
  for (const id of ['search', 'order']) byId(id).addEventListener('input', () => show(list.view));
  addEventListener('keydown', onKey);
  addEventListener('beforeunload', (event) => marks.hasUnsaved && event.preventDefault());
  // Two tabs of one report would otherwise overwrite each other's marks.
  addEventListener('storage', () => {
    marks.restore();
    list.targets.forEach(showVerdict);
    showTally();
  });
  const drawIfNear = (entries) => entries.some((entry) => entry.isIntersecting) && drawMore();
  new IntersectionObserver(drawIfNear, { rootMargin: '600px' }).observe(byId('more'));
}

const longestLabel = data.rows.reduce((longest, row) => Math.max(longest, row.label.length), 2);
byId('list').style.setProperty('--label-width', `${Math.min(longestLabel + 1, 20)}ch`);
marks.restore();
showSummary();
showScores();
showSizes();
showTally();
show('pairs');
listen();
