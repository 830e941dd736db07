/* global document */
// Searches and sorts the table of runs. Each tbody is one conversation, with its subagents in order below it.
document.documentElement.classList.add('scripted');

document.addEventListener('DOMContentLoaded', () => {
  const FIRST_ROWS = 50;
  const table = document.querySelector('#all table');
  if (!table) return;
  const search = document.querySelector('#all input');
  const count = document.querySelector('#all output');
  const more = document.querySelector('#show-all');
  const families = [...table.tBodies];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  let most = FIRST_ROWS;

  /** The rows that match, with their subagents, and the parents above them. */
  function found(family, words) {
    const rows = new Set();
    const path = [];
    for (const row of family.rows) {
      path.length = Number(row.dataset.depth);
      const hit = path.at(-1)?.hit || words.every((word) => row.dataset.text.includes(word));
      path.push({ row, hit });
      if (hit) for (const above of path) rows.add(above.row);
    }
    return rows;
  }

  function show() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    let shown = 0;
    let all = 0;
    for (const family of families) {
      const rows = found(family, words);
      const visible = rows.size > 0 && shown < most;
      family.classList.toggle('shown', visible);
      if (visible) {
        for (const row of family.rows) row.hidden = !rows.has(row);
        table.append(family);
        shown += rows.size;
      }
      all += rows.size;
    }
    count.value = count.dataset.text.replace('SHOWN', shown.toLocaleString('en')).replace('FOUND', all.toLocaleString('en'));
    more.hidden = shown === all;
  }

  function sortBy(heading) {
    const { key, first } = heading.dataset;
    const turned = { ascending: 'descending', descending: 'ascending' }[heading.ariaSort] ?? first;
    for (const other of table.tHead.rows[0].cells) other.ariaSort = other === heading ? turned : null;
    const compare = first === 'ascending' ? collator.compare : (one, other) => one - other;
    const sign = turned === 'ascending' ? 1 : -1;
    const values = new Map(families.map((family) => [family, family.dataset[key]]));
    families.sort((one, other) => sign * compare(values.get(one), values.get(other)));
    show();
  }

  for (const heading of table.tHead.rows[0].cells) heading.addEventListener('click', () => sortBy(heading));
  search.addEventListener('input', show);
  more.addEventListener('click', () => {
    most = Infinity;
    show();
  });
  table.addEventListener('click', ({ target }) => {
    if (target.hash) document.querySelector(target.hash).open = true;
  });
  show();
});
