// One thread. The server says what it holds and what is running; this adds only unsent messages.
//
// A message is a "letter" in the outbox until a stored turn has its key. Thanks to that key, any
// tab may send it any number of times, and it is taken once.

import { Refusal, events, get, newId, request } from "../api.js";
import { History, Poller } from "../polling.js";
import { startOver } from "../session.js";
import { labels, language } from "../settings.js";

const FRESH_SECONDS = 30; // for so long, a letter is sent again without asking the user
const IN_FLIGHT_SECONDS = 1.5; // until then, the tab that wrote it may still be sending it

const ageOf = (letter) => (Date.now() - letter.at) / 1000;
const isFresh = (letter) => !letter.problem && ageOf(letter) < FRESH_SECONDS;

export class Conversation {
  notice = null; // the answer to a letter that left no turn
  #path;
  #history;
  #poller;
  #deliveries = new Map(); // by key: what this tab has heard of the turns that it started

  constructor(id, { user, outbox, onChange }) {
    Object.assign(this, { id, user, outbox, onChange });
    this.#path = `threads/${encodeURIComponent(id)}`;
    this.#history = new History(this.#path);
    const tell = () => this.onChange();
    this.#poller = new Poller(
      (signal) => this.#catchUp(signal),
      () => this.#pollSeconds,
      tell,
    );
  }

  get turns() {
    return this.#history.turns;
  }

  get isLoaded() {
    return this.#history.isWhole;
  }

  /** Why the page may be out of date. */
  get error() {
    return this.#poller.error;
  }

  /** Messages with no stored turn: each has its `progress`, or else the `problem` that held it. */
  get pending() {
    const pending = new Map();
    for (const { message, idempotency_key: key } of this.#running) {
      pending.set(key ?? message, { key, message });
    }
    for (const letter of this.#letters.filter(({ key }) => !pending.has(key))) {
      const { key, message } = letter;
      const isOnItsWay = isFresh(letter) || this.#deliveries.get(key)?.reply;
      pending.set(key, {
        key,
        message,
        problem: isOnItsWay ? null : (letter.problem ?? labels.unsent),
      });
    }
    return Array.from(pending.values(), (it) => ({
      ...it,
      progress: this.#deliveries.get(it.key),
    }));
  }

  get isBusy() {
    return this.pending.some(({ problem }) => !problem);
  }

  /** `seen` counts the turns on the screen. The message answers no question that comes later. */
  send(message, seen, question) {
    const body = { message, seen, reply_to: question?.id, language };
    const letter = { key: newId(), thread: this.id, message, body, at: Date.now() };
    this.outbox.put(letter);
    this.#deliver(letter);
  }

  resend(key) {
    this.outbox.change(key, { at: Date.now(), problem: null });
    const letter = this.#letters.find((it) => it.key === key);
    if (letter) this.#deliver(letter);
  }

  /** A letter that has not arrived stays, for the user to send again or to edit. */
  async stop() {
    for (const { key } of this.#letters.filter(isFresh)) {
      this.outbox.change(key, { problem: labels.unsent });
    }
    const isUnderWay = ({ steps }) => steps !== null;
    for (const it of this.#deliveries.values()) if (!isUnderWay(it)) it.connection.abort();
    try {
      await request("POST", `${this.#path}/cancel`);
    } finally {
      this.refresh();
    }
  }

  async erase() {
    await request("DELETE", this.#path, { seconds: 60 }); // it waits for a write that has begun
    for (const { key } of this.#letters) this.outbox.remove(key);
  }

  refresh() {
    this.#poller.now();
    this.onChange();
  }

  reconnect() {
    this.#poller.restart();
  }

  /** A turn that is running goes on. */
  close() {
    this.#poller.stop();
    this.onChange = () => {};
    this.isClosed = true;
    for (const [key, { reply }] of this.#deliveries) if (reply) this.outbox.remove(key);
  }

  get #letters() {
    return this.outbox.all().filter(({ thread }) => thread === this.id);
  }

  get #running() {
    const isNew = ({ idempotency_key: key }) => key === null || !this.#isStored(key);
    return this.#history.latest?.running.filter(isNew) ?? [];
  }

  get #pollSeconds() {
    if (this.isBusy) return 0.7;
    return this.turns.at(-1)?.reply.status === "waiting" ? 1 : 3;
  }

  #isStored(key) {
    return this.turns.some((turn) => turn.idempotency_key === key);
  }

  async #catchUp(signal) {
    const answered = [...this.#deliveries].filter(([, { reply }]) => reply);
    await this.#history.catchUp(signal).catch(async (error) => {
      // Someone else may have signed in to the host's site, in another tab.
      const isDenied = error.status === 403;
      if (isDenied && (await get("about", {}, signal)).user !== this.user) startOver();
      throw error;
    });
    if (this.#history.latest.user !== this.user) return startOver();

    for (const [key, { reply }] of answered) {
      const isNews = !this.#isStored(key) && reply.text !== this.turns.at(-1)?.reply.text;
      if (isNews) this.notice = reply.text.split("\n")[0];
      this.#settle(key);
    }
    for (const key of this.#deliveries.keys()) if (this.#isStored(key)) this.#settle(key);
    for (const letter of this.#letters) {
      const isRunning = this.#running.some((it) => it.idempotency_key === letter.key);
      const isLost = !isRunning && !this.#deliveries.has(letter.key);
      if (this.#isStored(letter.key)) this.#settle(letter.key);
      else if (isLost && isFresh(letter) && ageOf(letter) > IN_FLIGHT_SECONDS)
        this.#deliver(letter);
    }
  }

  #settle(key) {
    this.#deliveries.get(key)?.connection.abort();
    this.#deliveries.delete(key);
    this.outbox.remove(key);
  }

  /** The stream only shows progress. What counts is the turn that `catchUp` finds. */
  async #deliver({ key, body }) {
    const delivery = { connection: new AbortController(), text: "", steps: null, reply: null };
    this.#deliveries.get(key)?.connection.abort();
    this.#deliveries.set(key, delivery);
    this.notice = null;
    this.onChange();
    try {
      const options = { json: { ...body, stream: true }, key, signal: delivery.connection.signal };
      for await (const event of events(await request("POST", `${this.#path}/messages`, options))) {
        apply(event, delivery);
        if (event.type === "turn_started") this.#poller.now();
        this.onChange();
      }
      if (this.isClosed) this.outbox.remove(key);
    } catch (error) {
      if (error instanceof Refusal) this.outbox.change(key, { problem: error.message });
      if (this.#deliveries.get(key) === delivery) this.#deliveries.delete(key);
    }
    this.refresh();
  }
}

function apply(event, delivery) {
  const tool = event.tool ?? event.step?.tool;
  const step = delivery.steps?.find((it) => it.tool === tool && it.outcome === "running");
  if (event.type === "turn_started") delivery.steps = [];
  if (event.type === "text") delivery.text += event.text;
  if (event.type === "tool_started") delivery.steps.push({ ...event, outcome: "running" });
  if (event.type === "tool_progress" && step) step.status = event.status;
  if (event.type === "tool_finished" && step) Object.assign(step, event.step);
  if (event.type === "turn_finished") delivery.reply = event.reply;
}
