// The list of cards, its current line, and the keyboard.

// Cards are drawn as the reviewer scrolls near them, so that a page opens at once. A card may have ten DOM elements or
// ten thousand, so the size of a batch is counted in elements.
const BATCH_ELEMENTS = 1000;
// A line takes keys only while this many of its pixels are on screen, or all of them.
const LEAST_VISIBLE = 80;

// `cards` has a function that draws each. If the list `advances`, a verdict by key goes on to the next line.
const list = { cards: [], drawn: 0, advances: true };
const lines = () => [...byId('list').querySelectorAll('.line[data-id]')];
const currentLine = () => byId('list').querySelector('.current');

// A line that can be the current one. `id` finds it again when the list is drawn anew.
function line(className, id, ...children) {
  const made = element('div', `line ${className}`, ...children);
  made.dataset.id = id;
  made.addEventListener('click', () => choose(made), { capture: true });
  return made;
}

function choose(chosen) {
  currentLine()?.classList.remove('current');
  chosen?.classList.add('current');
}

function drawMore() {
  for (let elements = 0; elements < BATCH_ELEMENTS && list.drawn < list.cards.length; list.drawn += 1) {
    elements += 1 + byId('list').appendChild(list.cards[list.drawn]()).querySelectorAll('*').length;
  }
  byId('more').hidden = list.drawn === list.cards.length;
}

function showList(cards, advances = true) {
  Object.assign(list, { cards, drawn: 0, advances });
  byId('list').replaceChildren();
  drawMore();
  choose(lines()[0]);
  if (byId('selection').getBoundingClientRect().top < 0) byId('selection').scrollIntoView();
}

// Shows other cards in place of the list's own, and keeps the current line and the scroll position.
function redrawList(cards) {
  const [before, drawn, position] = [currentLine(), list.drawn, scrollY];
  const place = lines().indexOf(before);
  Object.assign(list, { cards, drawn: 0 });
  byId('list').replaceChildren();
  do drawMore(); while (list.drawn < Math.min(drawn, cards.length));
  const all = lines();
  choose(all.find((one) => one.dataset.id === before?.dataset.id) ?? all[Math.max(place, 0)] ?? all.at(-1));
  scrollTo(0, position);
}

function setLabelWidth(rows) {
  const longest = rows.reduce((most, row) => Math.max(most, row.label.length), 2);
  byId('list').style.setProperty('--label-width', `${Math.min(longest + 1, 20)}ch`);
}

function isOnScreen(one) {
  const { top, bottom, height } = one.getBoundingClientRect();
  const covered = Math.max(byId('toolbar').getBoundingClientRect().bottom, 0);
  return Math.min(bottom, innerHeight) - Math.max(top, covered) >= Math.min(height - 1, LEAST_VISIBLE);
}

// Goes to the next line in a direction that `isWanted`.
function move(step, isWanted = () => true) {
  let all = lines();
  for (let place = all.indexOf(currentLine()) + step; place >= 0; place += step) {
    while (place >= all.length && list.drawn < list.cards.length) {
      drawMore();
      all = lines();
    }
    if (place >= all.length) return;
    if (isWanted(all[place])) {
      choose(all[place]);
      all[place].scrollIntoView({ block: 'nearest' });
      return;
    }
  }
}

// Presses the current line's button for a key. If that line is off screen, the key only shows which line is next.
function pressInLine(key) {
  const current = currentLine();
  if (!current) return;
  if (!isOnScreen(current)) {
    choose(lines().find(isOnScreen) ?? current);
    currentLine().scrollIntoView({ block: 'nearest' });
    return;
  }
  const pressed = current.querySelectorAll(`[data-key="${key}"]`);
  pressed.forEach((one) => one.click());
  if (pressed.length && list.advances && 'sd'.includes(key)) move(1);
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  arrowdown: () => move(1),
  arrowup: () => move(-1),
  n: () => move(1, (one) => one.querySelector('.unmark:disabled')),
  '/': () => {
    byId('search').focus();
    byId('search').select();
  },
  '?': () => {
    byId('terms').open = !byId('terms').open;
    byId('terms').scrollIntoView({ block: 'nearest' });
  },
};
const LINE_KEYS = [...'sduewromxp'];

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  const isArrow = key.startsWith('arrow');
  if (event.target.matches('input[type=search], input[type=number]')) {
    // The field gives the keys back only after the browser has handled Enter, which reports the field's change.
    if (key === 'enter') event.target.addEventListener('keyup', () => event.target.blur(), { once: true });
    if (key !== 'escape') return;
    event.target.blur();
  } else {
    if (isArrow && event.target.matches('select, input[type=range]')) return;
    const pressed = document.querySelector(`[data-page-key="${CSS.escape(key)}"]`);
    const action = KEYS[key] ?? (pressed ? () => pressed.click() : LINE_KEYS.includes(key) && (() => pressInLine(key)));
    if (!action) return;
    // A key that is held down only moves, so that it marks no pairs that nobody has read.
    if (!event.repeat || isArrow || 'jkn'.includes(key)) action();
  }
  event.preventDefault();
}

function listenToList() {
  addEventListener('keydown', onKey);
  byId('more').addEventListener('click', drawMore);
  const drawIfNear = (entries) => entries.some((entry) => entry.isIntersecting) && drawMore();
  new IntersectionObserver(drawIfNear, { rootMargin: '600px' }).observe(byId('more'));
}
