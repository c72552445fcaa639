// The browser's own storage. Each key is [id, number], and one tab at a time holds an id.

// A store each, so that a correction never waits for a large video to be written.
const STORES = ["state", "result", "video"];
const RELOAD_MS = 1000; // For so long, the page that was reloaded may still hold its ids.

const rangeOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

class Storage {
  isAvailable = true;
  onChange = () => {};
  #unwritten = new Map(); // The newest write to each place, until it has succeeded.
  #releases = new Map();
  #database = this.#open().catch(() => this.#markUnavailable());

  get hasFailed() {
    return [...this.#unwritten.values()].some((write) => write.hasFailed);
  }

  isWritten(id) {
    return this.isAvailable && ![...this.#unwritten.values()].some(({ key }) => key[0] === id);
  }

  async put(store, key, value) {
    const place = `${store} ${key}`;
    const write = { store, key, value, hasFailed: this.#unwritten.get(place)?.hasFailed };
    this.#unwritten.set(place, write);
    write.hasFailed = !(await this.#change([store], (one) => one.put(value, key)));
    if (!write.hasFailed && this.#unwritten.get(place) === write) this.#unwritten.delete(place);
    this.onChange();
  }

  async remove(id) {
    for (const [place, { key }] of this.#unwritten) if (key[0] === id) this.#unwritten.delete(place);
    const isGone = await this.#change(STORES, (one) => one.delete(rangeOf(id)));
    this.#releases.get(id)?.();
    // There may be room now.
    for (const { store, key, value, hasFailed } of this.#unwritten.values()) if (hasFailed) this.put(store, key, value);
    this.onChange();
    return isGone;
  }

  // Whether this tab now holds the id, which it does until it closes or removes the id.
  async hold(id) {
    const request = (options) =>
      new Promise((resolve, reject) => {
        const onGrant = (lock) => {
          resolve(Boolean(lock));
          return lock && new Promise((release) => this.#releases.set(id, release));
        };
        navigator.locks.request(`signtok ${id}`, options, onGrant).catch(reject);
      });
    try {
      return (await request({ ifAvailable: true })) || (await request({ signal: AbortSignal.timeout(RELOAD_MS) }));
    } catch {
      return false;
    }
  }

  // All that no other tab holds, and the count of what other tabs do hold.
  async load() {
    try {
      const database = await this.#database;
      const storeOf = (name) => database.transaction(name).objectStore(name);
      const keys = (await Promise.all(STORES.map((name) => resultOf(storeOf(name).getAllKeys())))).flat();
      const ids = [...new Set(keys.map(([id]) => id))].filter((id) => !this.#releases.has(id));
      const read = async (id) => {
        if (!(await this.hold(id))) return null;
        const [[state], [result], pieces] = await Promise.all(STORES.map((name) => resultOf(storeOf(name).getAll(rangeOf(id)))));
        // What follows a piece that could not be written is of no use.
        return { id, state, result, pieces: pieces.filter(({ number }, place) => number === place).map(({ piece }) => piece) };
      };
      const found = (await Promise.all(ids.map(read))).filter(Boolean);
      return { found, elsewhere: ids.length - found.length };
    } catch {
      this.#markUnavailable();
      return { found: [], elsewhere: 0 };
    }
  }

  async #open() {
    const request = indexedDB.open("signtok", 1);
    request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
    const database = await resultOf(request);
    // The site's data was cleared.
    database.onclose = database.onversionchange = () => {
      database.close();
      this.#markUnavailable();
    };
    return database;
  }

  #markUnavailable() {
    this.isAvailable = false;
    this.onChange();
  }

  // Whether the change was stored.
  async #change(stores, change) {
    try {
      const transaction = (await this.#database).transaction(stores, "readwrite");
      for (const name of stores) change(transaction.objectStore(name));
      transaction.commit(); // At once, for the tab may be about to close.
      return await new Promise((resolve) => {
        transaction.oncomplete = () => resolve(true);
        transaction.onabort = () => resolve(false);
      });
    } catch {
      return false;
    }
  }
}

export const storage = new Storage();
