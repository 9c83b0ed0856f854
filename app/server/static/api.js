// Requests to the server. Paths are relative, so a page works wherever the router is mounted.

import { labels } from "./settings.js";

const KEY = `cuegraph key ${location.pathname}`;
const ANSWER_SECONDS = 6; // a connection can die with no close, and the browser waits for minutes
const DOWNLOAD_SECONDS = 30;

/** The server said no. Any other error means that nobody knows whether the request arrived. */
export class Refusal extends Error {
  constructor(status, { message, code } = {}, wantsKey = false) {
    const own = { busy: labels.busy, not_your_thread: labels.not_yours }[code];
    super(own ?? (status < 500 ? message : null) ?? labels.server_error);
    Object.assign(this, { status, code, wantsKey });
  }
}

export const apiKey = {
  get: () => sessionStorage.getItem(KEY),
  set: (key) => sessionStorage.setItem(KEY, key),
  clear: () => sessionStorage.removeItem(KEY),
};

export function explain(error) {
  return error instanceof Refusal ? error.message : labels.offline;
}

/** Unlike a poll, an action is not repeated by itself. */
export function explainAction(error) {
  return error instanceof Refusal ? error.message : labels.no_answer;
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function get(path, query = {}, signal = null) {
  const signals = [signal, AbortSignal.timeout(1000 * DOWNLOAD_SECONDS)].filter(Boolean);
  const response = await request("GET", path, { query, signal: AbortSignal.any(signals) });
  const body = await response.json();
  signal?.throwIfAborted();
  return body;
}

/** Gives the response, if it begins within `seconds`. `key` makes sending it again harmless. */
export async function request(method, path, options = {}) {
  const { query = {}, json, body = JSON.stringify(json), key, signal, seconds } = options;
  const headers = {
    ...(json && { "Content-Type": "application/json" }),
    ...(key && { "Idempotency-Key": key }),
    ...(apiKey.get() && { Authorization: `Bearer ${apiKey.get()}` }),
  };
  const search = String(new URLSearchParams(query));
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), 1000 * (seconds ?? ANSWER_SECONDS));
  try {
    const response = await fetch(search ? `${path}?${search}` : path, {
      method,
      headers,
      body,
      cache: "no-store", // or one tab's stalled request would hold up the same one from another
      signal: AbortSignal.any([signal, silence.signal].filter(Boolean)),
    });
    if (response.ok) return response;
    throw await failure(response);
  } finally {
    clearTimeout(timer);
  }
}

/** The events of a turn's response. It throws unless the last one arrives. */
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done;) {
    const lines = read.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines.filter((it) => it.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.type === "error") throw new Refusal(500, event.error);
      yield event;
      if (event.type === "turn_finished") return;
    }
  }
  throw new Error("The stream was cut.");
}

async function failure(response) {
  const { error, detail } = await response.json().catch(() => ({}));
  if (response.status > 500 && !error) return new Error("A proxy could not reach the server.");
  const message = typeof detail === "string" ? detail : undefined; // from a host's own sign-in
  const wantsKey = /^bearer/i.test(response.headers.get("WWW-Authenticate") ?? "");
  return new Refusal(response.status, error ?? { message }, wantsKey);
}
