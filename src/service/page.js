// @ts-check
// The page on which to try a record. Data enters it only as text.
'use strict';

/** @param {string} id */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(tag: string, ...children: (Node | string)[]) => HTMLElement} */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {(path: string, request?: object) => Promise<any>} */
async function call(path, request) {
  const headers = { Authorization: `Bearer ${part('token').value}` };
  const response = await fetch(path, request ? { method: 'POST', headers, body: JSON.stringify(request) } : { headers });
  if (response.status === 401) part('secret').hidden = false;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function showColumns() {
  /** @type {string[]} */
  const columns = await call('columns');
  part('columns').replaceChildren(...columns.map((name) => make('label', name, Object.assign(make('input'), { name }))));
  return '';
}

async function showMatches() {
  const record = Object.fromEntries([...part('columns').querySelectorAll('input')].map(({ name, value }) => [name, value]));
  /** @type {{results: Record<string, string | number>[][]}} */
  const { results: [found] } = await call('match', { records: [record], threshold: 0 });
  const names = ['score', 'match_text', 'match_id', 'cluster_id'];
  const rows = found.map((row) => make('tr', ...names.map((name) => make('td', String(row[name])))));
  part('matches').replaceChildren(make('tr', ...names.map((name) => make('th', name))), ...rows);
  return found.length > 0 ? 'The nearest rows, however weak.' : 'No row comes near.';
}

async function advance() {
  const step = part('columns').childElementCount > 0 ? showMatches : showColumns;
  document.body.classList.add('is-busy');
  part('notice').textContent = await step().catch((error) => error.message);
  document.body.classList.remove('is-busy');
}

part('form').addEventListener('submit', (event) => {
  event.preventDefault();
  advance();
});
advance();
