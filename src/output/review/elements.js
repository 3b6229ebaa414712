// The report's data, and the only way in which it enters the page: as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const number = (count) => count.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const scoredPairs = [...data.scores.linked, ...data.scores.unlinked].reduce((sum, pairs) => sum + pairs, 0);
