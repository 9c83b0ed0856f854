// The conversation: which thread it is, and sending, stopping and restoring its turns.

import { Api, ApiError } from "./api.js";
import { element } from "./dom.js";
import { TurnView } from "./turn.js";

const THREAD = `cuegraph thread ${location.pathname}`;
const RUNNING = `cuegraph running ${location.pathname}`;

const $ = (id) => document.getElementById(id);
const api = new Api(askForKey);

let about = null;
let thread = null;
let last = null; // the latest finished turn: its view, and its open question
let work = null; // what the page is busy with
let started = null; // resolves once the server has begun the running turn

function useThread(id) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  thread = id ?? Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  // A tab keeps its own chat, and a new tab opens the latest.
  for (const storage of [sessionStorage, localStorage]) storage.setItem(THREAD, thread);
  last = null;
  $("turns").replaceChildren();
}

async function load() {
  about = await api.json("GET", "about");
  document.title = $("name").textContent = about.name.replace(/^./, (it) => it.toUpperCase());
  const buttons = about.examples.map((it) => element("button", { onclick: () => send(it) }, [it]));
  $("examples").replaceChildren(...buttons);
  useThread(sessionStorage.getItem(THREAD) ?? localStorage.getItem(THREAD));
  try {
    // Leaving the page stopped its turn. This waits until that has been stored.
    if (sessionStorage.getItem(RUNNING)) await api.json("POST", `threads/${thread}/cancel`);
    sessionStorage.removeItem(RUNNING);
    for (const turn of await api.json("GET", `threads/${thread}/messages`)) {
      finish(addTurn(turn), turn.reply);
    }
  } catch (error) {
    if (error.code !== "not_your_thread") throw error;
    useThread(null);
  }
  scrollToEnd();
}

function send(message) {
  if (work || !message.trim()) return;
  if ($("message").value === message) $("message").value = "";
  busyWith(async () => {
    try {
      if (!about) await load();
      await takeTurn(message);
    } catch (error) {
      $("message").value ||= message;
      throw error;
    }
  });
}

async function takeTurn(message) {
  if (Array.from(message).length > about.message_chars) {
    throw new ApiError(`A message may have ${about.message_chars.toLocaleString()} characters.`);
  }
  const view = addTurn({ message, by: null });
  const start = Promise.withResolvers();
  started = start.promise;
  sessionStorage.setItem(RUNNING, "yes");
  refresh();
  scrollToEnd();
  try {
    for await (const event of api.turn(thread, { message, reply_to: last?.question?.id })) {
      start.resolve();
      if (event.type === "turn_finished") following(() => finish(view, event.reply));
      else view.apply(event);
    }
    sessionStorage.removeItem(RUNNING);
  } catch (error) {
    view.node.remove();
    throw error;
  } finally {
    start.resolve();
    started = null;
  }
}

/** The stream stays open, and brings what had finished and the outcome of any write. */
async function stop() {
  if (!started) return;
  await started;
  await api.json("POST", `threads/${thread}/cancel`).catch(complain);
}

async function startOver({ forget }) {
  await stop();
  await work;
  await busyWith(async () => {
    if (forget) await api.json("DELETE", `threads/${thread}`);
    useThread(null);
  });
}

function addTurn(turn) {
  const view = new TurnView(turn, send, following);
  $("turns").append(view.node);
  return view;
}

function finish(view, reply) {
  last?.view.enableOptions(false);
  view.finish(reply);
  last = { view, question: reply.question };
}

/** One thing at a time, with its failure shown. */
function busyWith(action) {
  $("problem").hidden = true;
  work = action()
    .catch(complain)
    .finally(() => {
      work = null;
      refresh();
      // On a phone, focus would cover the answer with the keyboard.
      const lost = !document.activeElement.matches("button:enabled, a, textarea");
      if (lost && matchMedia("(hover: hover)").matches) $("message").focus();
    });
  refresh();
  return work;
}

function complain(error) {
  const known = error instanceof ApiError;
  $("problem").textContent = known ? error.message : "The connection to the server was lost.";
  $("problem").hidden = false;
}

function refresh() {
  const input = $("message");
  const empty = !$("turns").hasChildNodes();
  $("welcome").hidden = !empty || !about;
  $("forget").hidden = empty;
  $("stop").hidden = !started;
  $("send").hidden = Boolean(started);
  $("send").disabled = Boolean(work) || !input.value.trim();
  last?.view.enableOptions(!work);
  input.placeholder = last?.question ? "Type your answer" : "Ask a question";
  input.style.height = "auto";
  input.style.height = `${input.scrollHeight + 1}px`;
}

/** Keep the end in view through a change, unless the reader has scrolled away from it. */
function following(change) {
  const { scrollHeight, scrollTop, clientHeight } = $("scroller");
  change();
  if (scrollHeight - scrollTop - clientHeight < 60) scrollToEnd();
}

function scrollToEnd() {
  $("scroller").scrollTop = $("scroller").scrollHeight;
}

function askForKey(wasWrong) {
  const dialog = $("key-dialog");
  $("key-note").textContent = wasWrong ? "That key was not accepted." : "It is kept in this tab only.";
  dialog.returnValue = $("key").value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue && $("key").value.trim());
  });
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  send($("message").value);
};
$("message").oninput = refresh;
$("message").onkeydown = (event) => {
  // Enter also picks a word in an input method, which Safari tells only by the code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
$("stop").onclick = stop;
$("new-chat").onclick = () => startOver({ forget: false });
$("forget").onclick = () => confirm("Delete this chat for good?") && startOver({ forget: true });
document.onkeydown = (event) => {
  if (event.key === "Escape" && !event.isComposing) stop();
};

busyWith(load);
