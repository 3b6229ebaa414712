// Chooses the view by the address, so that the browser's Back and Reload work.

const VIEWS = {
  questions: questionsView, clusters: clustersView, verdicts: verdictsView, threshold: thresholdView,
  search: searchView, row: rowView, pair: pairView, matches: matchesView, audit: auditView,
};
const FIRST_COUNT = 50;
const SEARCH_DELAY_MS = 150;

/** @type {Record<string, any>} */
let route;

const firstView = () => (result.has_matches ? 'matches' : 'questions');

function routeOfAddress() {
  try {
    const named = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    if (Object.hasOwn(VIEWS, named.view)) return named;
  } catch {
    // An address without a view opens the first.
  }
  return { view: firstView(), count: FIRST_COUNT };
}

// `show` is `showList` for a new view, and `redrawList` for the same one.
async function draw(show) {
  const { words, cards, rows, advances } = await VIEWS[route.view]();
  for (const name of Object.keys(VIEWS)) byId(`show-${name}`)?.setAttribute('aria-pressed', name === route.view);
  byId('panel').hidden = route.view !== 'threshold';
  byId('selection').textContent = words;
  setLabelWidth(rows);
  show(cards, advances);
}

function visit(next, show, method) {
  inTurn(() => {
    route = next();
    history[method](null, '', `#${encodeURIComponent(JSON.stringify(route))}`);
    return draw(show);
  });
}

// Goes to another view.
function go(next) {
  const method = next.view === 'search' && route.view === 'search' ? 'replaceState' : 'pushState';
  visit(() => ({ count: FIRST_COUNT, ...next }), showList, method);
}

// Changes a setting of the present view.
function stay(settings) {
  visit(() => ({ ...route, ...settings }), redrawList, 'replaceState');
}

function listenToSearch() {
  let timer = null;
  const search = () => {
    clearTimeout(timer);
    timer = null;
    if (byId('search').value.trim()) go({ view: 'search', query: byId('search').value });
  };
  byId('search').addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(search, SEARCH_DELAY_MS);
  });
  byId('search').addEventListener('keydown', (event) => event.key === 'Enter' && (timer || route.view !== 'search') && search());
}

function listenToThreshold() {
  const use = () => change({ ask: 'threshold', threshold: route.threshold ?? result.threshold }, 'The threshold is set.');
  byId('slider').addEventListener('input', () => Object.assign(byId('typed-threshold'), { value: byId('slider').value }));
  for (const input of [byId('slider'), byId('typed-threshold')]) {
    // Of several quick changes, only the last is worth computing.
    const preview = () => {
      if (input.value === '' || route.threshold === Number(input.value)) return null;
      route.threshold = Number(input.value);
      return draw(redrawList);
    };
    input.addEventListener('change', () => inTurn(preview));
  }
  byId('use-threshold').addEventListener('click', () => inTurn(use));
  byId('keep-threshold').addEventListener('click', () => inTurn(() => use().then(keepInConfig)));
}

function listen() {
  for (const view of Object.keys(VIEWS)) byId(`show-${view}`)?.addEventListener('click', () => go({ view }));
  byId('undo').addEventListener('click', () => inTurn(undo));
  byId('refit').addEventListener('click', () => inTurn(refit));
  for (const name of ['clusters', 'merged', 'matches']) byId(`${name}-file`).addEventListener('click', () => inTurn(() => download(`${name}.csv`)));
  addEventListener('popstate', () => visit(routeOfAddress, showList, 'replaceState'));
  // Another tab may have given verdicts meanwhile.
  document.addEventListener('visibilitychange', () => document.hidden || stay({}));
  // A verdict is on its way while the page is busy.
  addEventListener('beforeunload', (event) => waiting > 0 && event.preventDefault());
  listenToSearch();
  listenToThreshold();
  listenToList();
}

inTurn(async () => {
  await ask({ ask: 'pairs', pairs: [] });
  route = routeOfAddress();
  byId('search').value ||= route.query ?? '';
  await draw(showList);
});
listen();
