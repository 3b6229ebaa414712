// The reviewer's verdicts, which take precedence over the job's own overrides. A row is identified by its source and
// its id, as in the overrides file.

class Marks {
  #storageKey = `textjoin ${data.fingerprint}`;
  #ofJob = new Map(data.overrides.map((verdict) => [Marks.#key(verdict.left, verdict.right), verdict]));
  // An `is_same` of null removes one of the job's overrides.
  #changes = new Map();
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

  set(left, right, isSame) {
    const key = Marks.#key(left, right);
    if (isSame === this.get(left, right)) return;
    if (isSame === (this.#ofJob.get(key)?.is_same ?? null)) this.#changes.delete(key);
    else this.#changes.set(key, { left, right, is_same: isSame });
    this.hasUnsaved = true;
    this.#store();
  }

  verdicts() {
    return [...new Map([...this.#ofJob, ...this.#changes]).values()].filter((verdict) => verdict.is_same !== null);
  }

  // Finds a "different" verdict on two rows that a chain of "same" verdicts connects. textjoin would refuse such a
  // file.
  contradiction() {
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
    return verdicts.find(({ left, right, is_same }) => !is_same && root(left) === root(right));
  }

  download() {
    const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const ofRows = new Map(data.rows.map((row) => [JSON.stringify(row.cells), row.fingerprint]));
    const fingerprintsOf = ({ left, right, fingerprints }) =>
      fingerprints ?? [left, right].map((cells) => ofRows.get(JSON.stringify(cells)));
    const isNumbered = this.verdicts().flatMap(fingerprintsOf).some(Boolean);
    const lines = this.verdicts().map((verdict) => {
      const cells = [...verdict.left, ...verdict.right, verdict.is_same ? 'same' : 'different'];
      return `${[...cells, ...(isNumbered ? fingerprintsOf(verdict) : [])].map((cell) => quoted(cell ?? '')).join(',')}\n`;
    });
    const header = `left_source,left_id,right_source,right_id,verdict${isNumbered ? ',left_fingerprint,right_fingerprint' : ''}\n`;
    const file = new Blob([header, lines.join('')], { type: 'text/csv' });
    Object.assign(element('a'), { href: URL.createObjectURL(file), download: 'overrides.csv' }).click();
    this.hasUnsaved = false;
    this.#store();
  }

  restore() {
    try {
      const stored = JSON.parse(localStorage.getItem(this.#storageKey));
      if (stored) [this.#changes, this.hasUnsaved] = [new Map(stored.changes), stored.hasUnsaved];
    } catch {
      // A browser may forbid storage. The page still warns before the reviewer leaves with unsaved marks.
    }
  }

  #store() {
    try {
      const stored = { changes: [...this.#changes], hasUnsaved: this.hasUnsaved };
      localStorage.setItem(this.#storageKey, JSON.stringify(stored));
    } catch {
      // A browser may forbid storage; see `restore`.
    }
  }
}
