// @ts-check
// The view of the audit: one drawn pair at a time, without its score or what the run has made of it.

/** @type {number[][]} */
const passedOver = [];

/**
 * @param {number[]} rows
 * @param {boolean} isSame
 */
function answer(rows, isSame) {
  inTurn(async () => {
    await ask({ ask: 'answer', rows, is_same: isSame });
    takeBacks.push({ ask: 'answer', rows, is_same: null });
    storeHistory();
    await draw(showList);
  });
}

/** @param {[Row, Row]} pair */
function blindCard([left, right]) {
  const rows = [left.number, right.number];
  const skip = () => inTurn(() => {
    passedOver.push(rows);
    return draw(showList);
  });
  const buttons = element('div', 'verdict',
    button('same', 'Same', () => answer(rows, true), 's'),
    button('different', 'Different', () => answer(rows, false), 'd'),
    button('skip', 'Skip', skip, 'u'));
  const both = element('div', '', rowElement(left, [right], WHOLE), rowElement(right, [left], WHOLE));
  return element('article', 'blind', line('', rows.join(' '), both, buttons));
}

async function auditView() {
  /** @type {{pair: [Row, Row] | null, answers: number, findings: string | null, file: string}} */
  const { pair, answers, findings, file } = await ask({ ask: 'audit', skipped: passedOver });
  const cards = pair ? [() => blindCard(pair)] : [];
  if (findings) {
    const report = button('link report', 'Download the report', () => inTurn(() => download('audit.html')));
    // They are folded, since their movement would tell the judge what the run made of the last pair.
    cards.push(() => element('details', 'findings', element('summary', '', 'Findings so far'), element('p', 'text', findings), report));
  }
  const task = pair ? 'Are these the same? Stop whenever you like, and go on later.' : 'No pair is left to judge.';
  return { words: `${task} ${counted(answers, 'answer')}, saved in ${file}. They change no cluster.`, cards, rows: pair ?? [], advances: false };
}
