// @ts-check
// The view of a job with `--emit matches`: each row that is looked up, with its best rows of the list.

/**
 * @typedef {{number: number, label: string}} Row
 * @typedef {{row: Row, match: number | null, is_judged: boolean, choices: {rows: [Row, Row]}[]}} Query
 */

/** @param {Query} query */
function queryCard({ row, match, is_judged: isJudged, choices }) {
  /** @type {(label: string, matched: number | null, key: string) => HTMLElement} */
  const choice = (label, matched, key) => {
    const done = matched === null ? `${row.label} is left blank.` : `${row.label} has its match.`;
    const pick = () => inTurn(() => change({ ask: 'choose', row: row.number, matched }, done));
    const made = button(matched === null ? 'different' : 'same', label, pick, key);
    made.setAttribute('aria-pressed', String(isJudged && match === matched));
    return element('div', 'verdict', made);
  };
  const own = line('', row.number, rowElement(row, []), choice('Leave blank', null, 'd'));
  const others = choices.map((pair) => {
    const other = pair.rows[1];
    const buttons = choice(other.number === match ? 'Accept the match' : 'Choose this one', other.number, 's');
    return pairLine(pair, `${row.number} ${other.number}`, buttons, [other]);
  });
  return element('article', 'query', own, ...others);
}

async function matchesView() {
  /** @type {{total: number, queries: Query[]}} */
  const { total, queries } = await ask({ ask: 'matches', count: route.count });
  return {
    words: 'Each row with its best rows of the list, the most doubtful first. Accept its match, choose another, or leave it blank.',
    cards: [...queries.map((query) => () => queryCard(query)), ...moreCard(queries.length, total)],
    rows: queries.flatMap((query) => [query.row, ...query.choices.map((pair) => pair.rows[1])]),
    advances: false,
  };
}
