// Asks the server, one request at a time, and shows what each action has done.

/** @type {Record<string, any>} The server's last word on the whole result. */
let result;
let queue = Promise.resolve();
let waiting = 0;

// Runs `task` after those before it, so that quick keys take effect in their order.
function inTurn(task) {
  waiting += 1;
  document.body.classList.add('is-busy');
  queue = queue.then(task).catch((error) => notify('warning', error.message)).then(() => {
    waiting -= 1;
    document.body.classList.toggle('is-busy', waiting > 0);
  });
}

async function fetchFromServer(path, options) {
  const response = await fetch(path + location.search, options).catch(() => {
    throw new Error('textjoin review does not answer, so this was not done. Start it again, and open the new address.');
  });
  if (response.ok) return response;
  const words = await response.text();
  throw new Error(/^[a-z]+ /.test(words) ? words[0].toUpperCase() + words.slice(1) : words);
}

async function ask(request) {
  const generation = result?.generation ?? null;
  const reply = await (await fetchFromServer('ask', { method: 'POST', body: JSON.stringify({ ...request, generation }) })).json();
  result = reply.status;
  showStatus();
  if (generation !== null && generation !== result.generation) {
    // The positions of the rows have changed, so no view that names one still holds.
    [asked, opened, skipped.length, passedOver.length] = [null, null, 0, 0];
    go({ view: firstView() });
    throw new Error('A run has updated the stored result, so the page has reloaded. Your last step was not done.');
  }
  return reply.answer;
}

const describeCounts = (counts) =>
  `${counted(counts.clusters, 'cluster')}, of which ${number(counts.clusters_with_duplicates)} have duplicates`;

function showStatus() {
  byId('sources').textContent = result.sources.join(', ');
  document.title = `${result.sources.join(', ')} – textjoin review`;
  byId('counts').textContent = `${counted(result.rows, 'row')} in ${describeCounts(result.counts)}.`;
  byId('tally').textContent = `${counted(result.verdicts, 'verdict')}, saved in ${result.file ?? 'the stored result, for its next run'}`;
  byId('merged-file').hidden = !result.has_columns;
  for (const id of ['show-matches', 'matches-file']) byId(id).hidden = !result.has_matches;
  byId('refit').hidden = !result.needs_refit;
  warn('warnings', result.warnings.map((warning) => `Warning: ${warning}`).join('\n'));
  warn('contradiction', result.objection && `The next run will refuse the verdicts, since ${result.objection}.`);
}

function notify(className, ...children) {
  const notice = Object.assign(byId('notice'), { className, hidden: false });
  notice.replaceChildren(...children, button('link', 'Close', () => Object.assign(notice, { hidden: true })));
}

function describeEffect({ total, rows }) {
  if (total === 0) return ['No cluster has changed.'];
  const named = rows.map((row) => button('link', `cluster ${row.cluster} with ${counted(row.size, 'row')}`, () => openRow(row)));
  return [total > rows.length ? `${counted(total, 'cluster')} have changed, such as:` : 'There is now:', ...named];
}



function mark(left, right, isSame) {
  const done = isSame === null ? 'The verdict is taken back.' : `Saved as ${isSame ? 'the same' : 'different'}.`;
  inTurn(() => change({ ask: 'mark', marks: [{ left, right, is_same: isSame }] }, done));
}

const refit = () => change({ ask: 'refit' }, `The model has learned from ${counted(result.verdicts, 'verdict')}.`);

async function keepInConfig() {
  notify('', (await (await fetchFromServer('keep', { method: 'POST' })).json()).answer);
}

async function download(name) {
  const file = await (await fetchFromServer(name)).blob();
  Object.assign(element('a'), { href: URL.createObjectURL(file), download: name }).click();
  // The model is fitted before a download, as the next run would fit it.
  if (result.needs_refit) await draw(redrawList);
}
