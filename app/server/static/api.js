// The threads API. Paths are relative, so the page works wherever the router is mounted.

const KEY = `cuegraph key ${location.pathname}`;

export class ApiError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export class Api {
  /** `askForKey(wasWrong)` gives a key, or nothing if the user will not. */
  constructor(askForKey) {
    this.askForKey = askForKey;
  }

  async json(method, path) {
    return (await this.#request(method, path)).json();
  }

  /** The events of one turn. It throws unless the last one arrives. */
  async *turn(thread, message) {
    const body = JSON.stringify({ ...message, stream: true });
    const response = await this.#request("POST", `threads/${thread}/messages`, body);
    for await (const line of lines(response.body)) {
      if (!line.startsWith("data: ")) continue;
      const event = JSON.parse(line.slice("data: ".length));
      if (event.type === "error") throw new ApiError(event.error.message, event.error.code);
      yield event;
      if (event.type === "turn_finished") return;
    }
    throw new TypeError("The stream was cut.");
  }

  async #request(method, path, body) {
    const key = sessionStorage.getItem(KEY);
    const headers = { "Content-Type": "application/json" };
    if (key) headers.Authorization = `Bearer ${key}`;
    const response = await fetch(path, { method, headers, body });
    if (response.ok) return response;

    const challenge = response.headers.get("WWW-Authenticate") ?? "";
    const given = /^bearer/i.test(challenge) && (await this.askForKey(Boolean(key)));
    if (given) {
      sessionStorage.setItem(KEY, given);
      return this.#request(method, path, body);
    }
    const { error, detail } = await response.json().catch(() => ({}));
    const fallback = typeof detail === "string" ? detail : `The server answered ${response.status}.`;
    throw new ApiError(error?.message ?? fallback, error?.code);
  }
}

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const parts = read.value.split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}
