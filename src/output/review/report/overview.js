// The summary and the two histograms, which cover the whole job.

const data = JSON.parse(byId('data').textContent);
const scoredPairs = [...data.scores.linked, ...data.scores.unlinked].reduce((sum, pairs) => sum + pairs, 0);

function describeColumn({ name, type, equal, different, unused }) {
  return unused ? `${name} (not used)` : `${name} (${type}, equal ${signed(equal)}, different ${signed(different)})`;
}

function showSummary() {
  const { summary } = data;
  const { clustering, model } = summary;
  const parts = (...all) => all.filter(Boolean).join(', ');
  const some = (count, what) => count > 0 && `${number(count)} ${what}`;
  const lines = [
    ['Rows', parts(
      `${number(summary.rows)} with ${counted(summary.distinct_texts, 'distinct text')}`,
      some(summary.rows_without_text, 'with no text'), some(summary.rows_without_block, 'with an empty block'),
      some(summary.rows_oversized, 'oversized'),
    )],
    ['Join', parts(
      summary.method, summary.tokens, summary.phi > 0 && `φ = ${summary.phi}`, summary.top && `top ${summary.top}`,
      summary.sample && `S = ${summary.sample}`, summary.added_nearest && `${summary.added_nearest.top} nearest`,
      summary.estimated_recall !== null && `estimated recall ${summary.estimated_recall.toFixed(3)}`,
    )],
    ['Columns', model?.columns.length > 0 && parts(...model.columns.map(describeColumn))],
    ['Links', `${number(clustering.links)} at ${clustering.threshold} or more by ${clustering.scorer}`],
    ['Refused', parts(...Object.entries(clustering.refused).map(([rule, links]) => `${number(links)} by ${rule}`))],
    ['Overrides', parts(
      some(clustering.overrides, 'applied'), some(clustering.overrides_without_row, 'with a missing row'),
    )],
    ['Clusters', `${number(clustering.clusters)} by ${clustering.linkage} linkage`],
    ['Duplicates', `${counted(clustering.rows_with_duplicates, 'row')} in `
      + counted(clustering.clusters_with_duplicates, 'cluster')],
    ['Matched', clustering.matched_rows !== null && counted(clustering.matched_rows, 'row')],
  ];
  for (const [name, value] of lines.filter(([, value]) => value)) {
    byId('summary').append(element('dt', '', name), element('dd', '', value));
  }
  byId('warnings').append(...summary.warnings.map((warning) => element('p', 'warning', `Warning: ${warning}`)));
  byId('sources').textContent = data.sources.join(', ');
  byId('scored').textContent = counted(scoredPairs, 'pair');
  document.title = `${data.sources.join(', ')} – textjoin report`;
}

function showSizes() {
  const most = Math.max(...data.sizes.map((bin) => bin.clusters));
  const last = data.sizes.findLastIndex((bin) => bin.clusters > 0);
  data.sizes.slice(0, last + 1).forEach(({ least, clusters }, place) => {
    const greatest = (data.sizes[place + 1]?.least ?? Infinity) - 1;
    const upTo = greatest === Infinity ? '+' : `–${greatest}`;
    const label = element('span', '', greatest === least ? counted(least, 'row') : `${number(least)}${upTo} rows`);
    byId('sizes').append(label, bar('linked', 'width', clusters, most), element('span', '', number(clusters)));
  });
}
