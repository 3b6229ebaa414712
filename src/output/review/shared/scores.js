// The histogram of the scores.

// On a linear scale the few pairs near the threshold would vanish beside the many far from it.
function bar(className, dimension, count, most) {
  const made = element('div', className);
  made.style[dimension] = `${100 * Math.log1p(count) / Math.log1p(Math.max(most, 1))}%`;
  return made;
}

function showScores({ linked, unlinked }, threshold) {
  const most = Math.max(...linked, ...unlinked);
  const edge = (bin) => (bin / linked.length).toFixed(2);
  const bins = linked.map((links, bin) => {
    const bars = [bar('linked', 'height', links, most), bar('unlinked', 'height', unlinked[bin], most)];
    // The shorter bar is drawn in front.
    const made = element('div', 'bin', ...(links > unlinked[bin] ? bars : bars.reverse()));
    made.title = `${edge(bin)} to ${edge(bin + 1)}: ${number(links)} linked, ${number(unlinked[bin])} not linked`;
    return made;
  });
  const mark = element('div', threshold > 0.7 ? 'threshold high' : 'threshold', element('span', '', `threshold ${threshold}`));
  mark.style.left = `${100 * threshold}%`;
  byId('scores').replaceChildren(...bins, mark);
  byId('scores').setAttribute('aria-label', `Histogram of the scores, with the threshold at ${threshold}`);
}
