// The report's three lists, and their search.

const clusters = [...data.largest, ...data.least_certain];
const ORDERS = {
  score: (a, b) => (a.lowest_score ?? 2) - (b.lowest_score ?? 2) || a.id - b.id,
  size: (a, b) => b.size - a.size || a.id - b.id,
};
const placedRows = (item) => item.rows.map((place) => data.rows[place]);
const VIEWS = {
  pairs: { items: () => data.pairs, rows: placedRows, draw: pairCard, describe: describePairs },
  clusters: {
    items: () => clusters.sort(ORDERS[byId('order').value]), rows: placedRows, draw: clusterCard, describe: describeClusters,
  },
  verdicts: {
    items: () => marks.verdicts().reverse(),
    rows: ({ left, right }) => [left, right].map(rowOf).filter(Boolean),
    draw: verdictCard,
    describe: () => 'Showing the job’s overrides and your marks, the newest first. Unmark takes one back.',
  },
};
let shownView = 'pairs';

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
  return `Showing ${which}. A mark compares a row with the first row of its card.`;
}

function searchText(row) {
  row.searchText ??= folded([row.label, row.text, ...row.fields.map(([, value]) => value)].join('\n'));
  return row.searchText;
}

function search(view, query) {
  const cluster = query.match(/^cluster (\d+)$/)?.[1];
  const terms = query.split(/\s+/);
  const matches = (row) => `${row.cluster}` === cluster || terms.every((term) => searchText(row).includes(term));
  return view.items().filter((item) => view.rows(item).some(matches));
}

function show(name) {
  const view = VIEWS[name];
  const query = folded(byId('search').value).trim();
  const items = query ? search(view, query) : view.items();
  shownView = name;
  for (const other of Object.keys(VIEWS)) byId(`show-${other}`).setAttribute('aria-pressed', other === name);
  byId('order').hidden = name !== 'clusters';
  byId('selection').replaceChildren(
    element('b', '', query && `${number(items.length)} found in this selection. `),
    view.describe(),
    query && ' textjoin review searches every row.',
  );
  showList(items.map((item) => () => view.draw(item)));
}

function listen() {
  const afterwardsShowMarks = (action) => () => {
    action();
    showMarks();
  };
  for (const name of Object.keys(VIEWS)) byId(`show-${name}`).addEventListener('click', () => show(name));
  byId('undo').addEventListener('click', afterwardsShowMarks(() => marks.undo()));
  byId('download').addEventListener('click', afterwardsShowMarks(() => marks.download()));
  for (const id of ['search', 'order']) byId(id).addEventListener('input', () => show(shownView));
  addEventListener('beforeunload', (event) => marks.hasUnsaved && event.preventDefault());
  // Two tabs of one report would otherwise overwrite each other's marks.
  addEventListener('storage', afterwardsShowMarks(() => marks.restore()));
  listenToList();
}

setLabelWidth(data.rows);
marks.restore();
showSummary();
showScores(data.scores, data.summary.clustering.threshold);
showSizes();
showMarks();
show('pairs');
listen();
