// The reviewer's verdicts, which take precedence over the job's own overrides. A row is identified by its source and
// its id, as in the overrides file.

const rowsByCells = new Map(data.rows.map((row) => [JSON.stringify(row.cells), row]));
const rowOf = (cells) => rowsByCells.get(JSON.stringify(cells));

class Marks {
  #folderKey = `textjoin ${location.pathname.replace(/[^/]*$/, '')} ${data.sources}`;
  #storageKey = `${this.#folderKey} ${data.digest}`;
  #ofJob = new Map(data.overrides.map((verdict) => [Marks.#key(verdict.left, verdict.right), verdict]));
  // An `is_same` of null removes one of the job's overrides.
  #changes = new Map();
  // For each mark, the arguments of `set` that take it back.
  #history = [];
  hasUnsaved = false;

  static #key(left, right) {
    return [JSON.stringify(left), JSON.stringify(right)].sort().join();
  }

  get changeCount() {
    return this.#changes.size;
  }

  // Returns true for "same", false for "different", and null if there is no verdict.
  get(left, right) {
    const key = Marks.#key(left, right);
    return (this.#changes.get(key) ?? this.#ofJob.get(key))?.is_same ?? null;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  set(left, right, isSame) {
    if (isSame === this.get(left, right)) return;
    this.#history.push([left, right, this.get(left, right)]);
    this.#change(left, right, isSame);
  }

  undo() {
    if (this.canUndo) this.#change(...this.#history.pop());
  }

  isOfJob({ left, right }) {
    return !this.#changes.has(Marks.#key(left, right));
  }

  #isAsInJob({ left, right, is_same }) {
    return is_same === (this.#ofJob.get(Marks.#key(left, right))?.is_same ?? null);
  }

  #change(left, right, isSame) {
    const rows = [left, right].map(rowOf);
    const verdict = { left, right, is_same: isSame, fingerprints: rows.map((row) => row?.fingerprint), texts: rows.map((row) => row?.text) };
    if (this.#isAsInJob(verdict)) this.#changes.delete(Marks.#key(left, right));
    else this.#changes.set(Marks.#key(left, right), verdict);
    this.hasUnsaved = true;
    this.#store();
  }

  verdicts() {
    return [...new Map([...this.#ofJob, ...this.#changes]).values()].filter((verdict) => verdict.is_same !== null);
  }

  // Says why textjoin would refuse the verdicts: a chain of "same" connects two rows that are marked different, or that a
  // uniqueness rule keeps apart.
  objection() {
    const parents = new Map();
    const root = (cells) => {
      let row = JSON.stringify(cells);
      while (parents.has(row)) {
        const parent = parents.get(row);
        parents.set(row, parents.get(parent) ?? parent);
        row = parent;
      }
      return row;
    };
    const verdicts = this.verdicts();
    for (const { left, right } of verdicts.filter((verdict) => verdict.is_same)) {
      if (root(left) !== root(right)) parents.set(root(left), root(right));
    }
    const clash = verdicts.find(({ left, right, is_same }) => !is_same && root(left) === root(right));
    if (clash) return `${clash.left.join(':')} and ${clash.right.join(':')} are marked different, but other marks make them the same.`;
    const holders = new Map();
    for (const row of verdicts.flatMap(({ left, right }) => [left, right].map(rowOf))) {
      for (const key of row?.exclusive ?? []) {
        const holder = holders.get(`${key} ${root(row.cells)}`) ?? row;
        if (holder !== row) return `The marks put ${holder.label} and ${row.label} in one cluster, which ${data.exclusive_flags[key]} forbids.`;
        holders.set(`${key} ${root(row.cells)}`, row);
      }
    }
    return null;
  }

  download() {
    const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const isNumbered = this.verdicts().some(({ fingerprints }) => fingerprints.some(Boolean));
    const lines = this.verdicts().map((verdict) => {
      const cells = [...verdict.left, ...verdict.right, verdict.is_same ? 'same' : 'different'];
      return `${[...cells, ...(isNumbered ? verdict.fingerprints : [])].map((cell) => quoted(cell ?? '')).join(',')}\n`;
    });
    const header = `left_source,left_id,right_source,right_id,verdict${isNumbered ? ',left_fingerprint,right_fingerprint' : ''}\n`;
    const file = new Blob([header, lines.join('')], { type: 'text/csv' });
    Object.assign(element('a'), { href: URL.createObjectURL(file), download: 'overrides.csv' }).click();
    this.hasUnsaved = false;
    this.#store();
  }

  // A new report takes over the latest marks of its folder that were made on the same rows.
  #inherited() {
    const isHere = ([, { left, right, texts }]) => [left, right].every((cells, side) => rowOf(cells) && (!texts || rowOf(cells).text === texts[side]));
    const earlier = Object.keys(localStorage).filter((key) => key.startsWith(this.#folderKey)).map((key) => JSON.parse(localStorage.getItem(key)));
    const latest = earlier.sort((a, b) => (b.time ?? 0) - (a.time ?? 0)).find((stored) => stored.changes.length === 0 || stored.changes.some(isHere));
    return latest ?? { changes: [] };
  }

  restore() {
    try {
      const own = JSON.parse(localStorage.getItem(this.#storageKey));
      const stored = own ?? this.#inherited();
      // A mark is done with once the job has it, and is void once its row number belongs to another row.
      const hasMoved = ({ left, right, fingerprints }) =>
        [left, right].some((cells, side) => rowOf(cells) && rowOf(cells).fingerprint !== fingerprints[side]);
      this.#changes = new Map(stored.changes.filter(([, verdict]) => !this.#isAsInJob(verdict) && !hasMoved(verdict)));
      this.hasUnsaved = this.#changes.size > 0 && stored.hasUnsaved;
      if (this.#changes.size < stored.changes.length) this.#store();
    } catch {
      // A browser may forbid storage. The page still warns before the reviewer leaves with unsaved marks.
    }
  }

  #store() {
    try {
      const stored = { changes: [...this.#changes], hasUnsaved: this.hasUnsaved, time: Date.now() };
      localStorage.setItem(this.#storageKey, JSON.stringify(stored));
    } catch {
      // A browser may forbid storage; see `restore`.
    }
  }
}
