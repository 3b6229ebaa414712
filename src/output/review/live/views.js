// The other views. Each returns its words, its cards and the rows on them.

const QUESTIONS = 10;
// The pairs that are being asked. They stay while they are answered.
let asked = null;
// Those that were left without an answer, and are not asked again.
const skipped = [];

const pairCards = (pairs) => ({
  cards: pairs.map((pair) => () => element('article', '', livePair(pair))),
  rows: pairs.flatMap((pair) => pair.rows),
});

// The card that asks for more, if there are more.
function moreCard(shown, total) {
  const more = () => button('link further', `Show more of the ${number(total)}`, () => stay({ count: 2 * route.count }), 'o');
  return shown < total ? [() => element('article', '', line('', 'further', element('div', '', more())))] : [];
}

function rowCards({ total, rows }) {
  const card = (row) => () => {
    const compare = opened && opened.number !== row.number
      && button('link compare', `Compare with ${opened.label}`, () => go({ view: 'pair', pair: [opened.number, row.number] }), 'r');
    const place = element('span', 'badge', row.size > 1 ? `cluster ${row.cluster}, ${counted(row.size, 'row')}` : 'no duplicates');
    const body = element('div', '', rowElement(row, []), element('div', 'reasons', openButton(row), compare));
    return element('article', '', line('', row.number, body, place));
  };
  return { cards: [...rows.map(card), ...moreCard(rows.length, total)], rows };
}

async function searchView() {
  const found = await ask({ ask: 'search', query: route.query, count: route.count });
  return { words: `Found ${counted(found.total, 'row')} with these words.`, ...rowCards(found) };
}

async function clustersView() {
  const found = await ask({ ask: 'largest', count: route.count });
  return { words: 'One row of each cluster that has duplicates, the largest cluster first. Open a row to see its cluster.', ...rowCards(found) };
}

async function pairView() {
  compared.add(route.pair.join(' '));
  return { words: 'Two rows, column by column.', ...pairCards(await ask({ ask: 'pairs', pairs: [route.pair] })) };
}

async function questionsView() {
  const pairs = await ask(asked ? { ask: 'pairs', pairs: asked } : { ask: 'questions', count: QUESTIONS, skipped });
  asked = pairs.map((pair) => pair.rows.map((row) => row.number));
  const next = (refits) => () => inTurn(async () => {
    skipped.push(...asked ?? []);
    asked = null;
    if (refits) await refit();
    await draw(showList);
  });
  const learn = result.can_learn && button('refit main', 'Learn from my verdicts, and ask more', next(true));
  if (learn) learn.dataset.pageKey = 'l';
  const keep = result.has_learned && button('keep', 'Keep learning in the config', () => inTurn(keepInConfig));
  const controls = element('div', 'controls', learn, learn && element('kbd', '', 'l'), button('others', 'Only ask more', next(false)), keep);
  const words = pairs.length
    ? 'Are these the same? Your answers to these pairs teach the model most. Skip a pair if you cannot tell.'
    : 'No doubtful pair is left to ask about.';
  const skip = (place) => () => inTurn(async () => {
    const passed = asked[place];
    const [next] = await ask({ ask: 'questions', count: 1, skipped: [...skipped, ...asked] });
    skipped.push(passed);
    asked.splice(place, 1, ...(next ? [next.rows.map((row) => row.number)] : []));
    await draw(redrawList);
  });
  const card = (pair, place) => () => {
    const made = livePair(pair);
    made.querySelector('.verdict').append(button('skip', 'Skip', skip(place), 'p'));
    return element('article', '', made);
  };
  return { words, cards: [...pairs.map(card), () => controls], rows: pairs.flatMap((pair) => pair.rows) };
}

async function verdictsView() {
  const { total, verdicts } = await ask({ ask: 'verdicts', count: route.count });
  const withoutRows = ({ left, right, is_same: isSame }) => {
    const names = element('div', '', `${left.join(':')} and ${right.join(':')}`);
    const buttons = verdictButtons(() => isSame, (verdict) => mark(left, right, verdict));
    return line('pair', [left, right], element('small', 'fate', 'a row is missing'), names, buttons);
  };
  const card = (verdict) => () => element('article', '', verdict.pair ? livePair(verdict.pair) : withoutRows(verdict));
  return {
    words: total ? `${counted(total, 'verdict')}, the newest first. Unmark takes one back.` : 'There are no verdicts yet.',
    cards: [...verdicts.map(card), ...moreCard(verdicts.length, total)],
    rows: verdicts.flatMap((verdict) => verdict.pair?.rows ?? []),
  };
}

async function thresholdView() {
  const threshold = route.threshold ?? result.threshold;
  const { counts, joined, parted, pairs, scores } = await ask({ ask: 'preview', threshold });
  showScores(scores, threshold);
  // The reviewer may have moved on while this was computed.
  if (waiting === 1) for (const id of ['slider', 'typed-threshold']) byId(id).value = threshold;
  const some = pairs.length < joined + parted ? ` Here are ${pairs.length} of them, as they are now.` : '';
  const words = threshold === result.threshold
    ? `The threshold is ${threshold}. Move it to see what would change.`
    : `At ${threshold} in place of ${result.threshold}, there would be ${describeCounts(counts)}. `
      + `${counted(joined, 'pair')} would come together, and ${number(parted)} would part.${some}`;
  return { words, ...pairCards(pairs) };
}
