// All that the browser keeps: text that a user has typed, and that the server does not have yet.

const prefixOf = (user) => `cuegraph ${JSON.stringify([location.pathname, user])} `;
const namesIn = (storage, prefix) => Object.keys(storage).filter((it) => it.startsWith(prefix));

/** Each tab has its own draft for a thread. A new tab starts with the latest. */
export class Drafts {
  #prefix;

  constructor(user) {
    this.#prefix = `${prefixOf(user)}draft `;
  }

  get(thread) {
    const name = this.#prefix + thread;
    return sessionStorage.getItem(name) ?? localStorage.getItem(name) ?? "";
  }

  set(thread, text) {
    const name = this.#prefix + thread;
    if (text) localStorage.setItem(name, text);
    else if (localStorage.getItem(name) === this.get(thread)) localStorage.removeItem(name);
    sessionStorage.setItem(name, text);
  }
}

/**
 * Messages that were sent, until their turn is stored. All tabs share them. It dispatches "remove"
 * when this tab removes one, and "elsewhere" when another tab changes any.
 */
export class Outbox extends EventTarget {
  #prefix;

  constructor(user) {
    super();
    this.#prefix = `${prefixOf(user)}unsent `;
    addEventListener("storage", ({ key }) => {
      if (key?.startsWith(this.#prefix)) this.dispatchEvent(new Event("elsewhere"));
    });
  }

  /** Oldest first. */
  all() {
    const stored = namesIn(localStorage, this.#prefix).map((name) => localStorage.getItem(name));
    return stored
      .filter(Boolean)
      .map((it) => JSON.parse(it))
      .sort((a, b) => a.at - b.at);
  }

  put(letter) {
    localStorage.setItem(this.#prefix + letter.key, JSON.stringify(letter));
  }

  /** Does nothing if another tab has removed it meanwhile. */
  change(key, changes) {
    const letter = this.all().find((it) => it.key === key);
    if (letter) this.put({ ...letter, ...changes });
  }

  remove(key) {
    localStorage.removeItem(this.#prefix + key);
    this.dispatchEvent(new Event("remove"));
  }
}

export function forgetAll(user) {
  for (const storage of [sessionStorage, localStorage]) {
    for (const name of namesIn(storage, prefixOf(user))) storage.removeItem(name);
  }
}
