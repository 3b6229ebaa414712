// @ts-check
// The acts of this tab, and how each is taken back. They outlast a reload, and no other tab sees them.

/** @typedef {{ask: string, [setting: string]: unknown}} Asked A request to the server. */

// The token tells this review from an earlier one on the same port.
const HISTORY_KEY = `textjoin acts ${location.search}`;

/** @type {Asked[]} */
const takeBacks = JSON.parse(sessionStorage.getItem(HISTORY_KEY) ?? '[]');

function storeHistory() {
  sessionStorage.setItem(HISTORY_KEY, JSON.stringify(takeBacks));
  byId('undo')?.toggleAttribute('disabled', takeBacks.length === 0);
}

/**
 * Sends a request that changes the clusters, and shows the view as it then is.
 * @param {Asked} request
 * @param {string} done
 */
async function change(request, done) {
  const before = result;
  const { changed, undo: marks } = await ask(request);
  if (marks.length > 0) takeBacks.push({ ask: 'mark', marks });
  else if (result.threshold !== before.threshold) takeBacks.push({ ask: 'threshold', threshold: before.threshold });
  else if (result.has_learned !== before.has_learned) takeBacks.push({ ask: 'refit', learns: before.has_learned });
  storeHistory();
  notify('', `${done} `, ...describeEffect(changed));
  await draw(redrawList);
}

async function undo() {
  const request = takeBacks.pop();
  if (!request) return;
  // An act that the server refuses to take back is dropped, so that it does not block those before it.
  storeHistory();
  const changed = (await ask(request))?.changed;
  delete route.threshold;
  notify('', 'Undone. ', ...(changed ? describeEffect(changed) : []));
  await draw(redrawList);
}

storeHistory();
