// Keeping up with the server by asking it. Any replica can answer, and no connection stays open.

import { get } from "./api.js";
import { startOver } from "./session.js";

const HIDDEN_SECONDS = 30;
const PAGE = 50;

/** Runs `task(signal)` now, and again `seconds()` after each end. `onDone` hears of each end. */
export class Poller {
  error = null; // of the last run
  #current = Promise.resolve();
  #next = null;
  #attempt = null;
  #timer = null;
  #stopped = new AbortController();

  constructor(task, seconds, onDone) {
    Object.assign(this, { task, seconds, onDone });
    const { signal } = this.#stopped;
    for (const type of ["online", "focus", "visibilitychange"]) {
      addEventListener(type, () => document.hidden || this.now(), { signal });
    }
    this.now();
  }

  /** Resolves after a run that began after this call. */
  now() {
    this.#next ??= this.#current.then(() => {
      this.#next = null;
      return (this.#current = this.#run());
    });
    return this.#next;
  }

  /** Gives up the run under way, whose connection may be dead. */
  restart() {
    this.#attempt?.abort();
    return this.now();
  }

  stop() {
    this.#stopped.abort();
  }

  async #run() {
    clearTimeout(this.#timer);
    this.#attempt = new AbortController();
    const signal = AbortSignal.any([this.#attempt.signal, this.#stopped.signal]);
    if (signal.aborted) return;
    const error = await this.task(signal).then(
      () => null,
      (failure) => failure,
    );
    if (signal.aborted) return;
    if (error?.status === 401) return startOver();
    this.error = error;
    const seconds = document.hidden ? HIDDEN_SECONDS : this.seconds();
    this.#timer = setTimeout(() => this.now(), 1000 * seconds);
    this.onDone();
  }
}

/** A thread's stored turns, exactly as the server has them. */
export class History {
  turns = [];
  latest = null; // the server's last word on the thread

  constructor(path) {
    this.path = path;
  }

  get isWhole() {
    return this.turns.length === this.latest?.count;
  }

  async catchUp(signal) {
    do {
      const update = await get(this.path, { after: this.turns.length }, signal);
      const wasErased = this.turns.length && update.created !== this.latest.created;
      this.turns = wasErased ? [] : [...this.turns, ...update.turns];
      this.latest = update;
    } while (this.turns.length < this.latest.count);
  }
}

/** The first `pages` pages of one of the server's lists. */
export class Listing {
  items = null;
  pages = 1;
  hasMore = false;

  constructor(path, query = {}) {
    Object.assign(this, { path, query });
  }

  async load(signal) {
    const items = [];
    let page;
    do {
      const place = items.length ? this.placeAfter(items) : {};
      page = await get(this.path, { ...this.query, ...place, limit: PAGE }, signal);
      items.push(...page);
    } while (page.length === PAGE && items.length < this.pages * PAGE);
    Object.assign(this, { items, hasMore: page.length === PAGE });
  }

  placeAfter(items) {
    return { after_at: items.at(-1).at, after_id: items.at(-1).id };
  }
}
