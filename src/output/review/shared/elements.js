// The only way in which data enters a page: as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

// Children that are false or missing are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child));
  return made;
}

// With a `key`, the button is pressed by that key while its line is the current one.
function button(className, label, action, key) {
  const made = element('button', className, label);
  // The second click of a double click may land on whatever has moved under the pointer.
  made.addEventListener('click', (event) => event.detail > 1 || action(made));
  if (key) Object.assign(made, { title: `Key: ${key}` }).dataset.key = key;
  return made;
}

function warn(id, words) {
  Object.assign(byId(id), { hidden: !words, textContent: words ?? '' });
}

const number = (count) => count.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const signed = (weight) => `${weight > 0 ? '+' : '\u2212'}${Math.abs(weight).toFixed(1)}`;
