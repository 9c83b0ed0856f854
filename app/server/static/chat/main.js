// The chat page: which chat is open, and what its controls do. The address is `#thread`.

import { explain, explainAction, newId } from "../api.js";
import { $, addressed, button, following, once, sendOnEnter, showText, tell } from "../dom.js";
import { showAccount, signIn } from "../session.js";
import { label, labels } from "../settings.js";
import { Drafts, Outbox } from "../storage.js";
import { showTurns } from "../turn.js";
import { Conversation } from "./conversation.js";
import { showChoices, showPending } from "./pending.js";
import { Sidebar } from "./sidebar.js";

const about = await signIn("about");
const drafts = new Drafts(about.user);
const outbox = new Outbox(about.user);
const sidebar = new Sidebar(outbox);
const input = $("message");

let chat = null;
let draftName = ""; // the chat's id, once it has an address
let complaint = null; // why the user's last action failed
let drawing = null;
let pause = 0;

function open() {
  chat?.close();
  draftName = addressed();
  chat = new Conversation(draftName || newId(), { user: about.user, outbox, onChange: drawSoon });
  complaint = null;
  write(drafts.get(draftName));
  $("scroller").scrollTop = $("scroller").scrollHeight;
}

function send(message, question = null) {
  if (chat.isBusy || !message.trim()) return false;
  const isTooLong = Array.from(message).length > about.message_chars;
  complaint = isTooLong
    ? label("too_long", { number: about.message_chars.toLocaleString() })
    : null;
  if (!isTooLong) {
    chat.send(message, $("turns").children.length, question);
    if (!draftName) giveAddress();
  }
  draw();
  $("scroller").scrollTop = $("scroller").scrollHeight;
  focusInput();
  return !isTooLong;
}

function giveAddress() {
  drafts.set(draftName, "");
  drafts.set((draftName = chat.id), input.value);
  history.replaceState(null, "", `#${chat.id}`);
}

function edit(key, message) {
  write([message, input.value].filter(Boolean).join("\n"));
  outbox.remove(key);
  draw();
  input.focus();
}

function write(text) {
  drafts.set(draftName, text);
  showText(input, text);
  draw();
}

async function attempt(action) {
  complaint = await action().then(() => null, explainAction);
  draw();
}

async function erase() {
  const erased = chat;
  await erased.erase();
  sidebar.refresh();
  if (chat !== erased) return;
  write("");
  history.replaceState(null, "", "#");
  open();
}

/** On a phone, focus would cover the answer with the keyboard. */
function focusInput() {
  if (matchMedia("(hover: hover)").matches) input.focus();
}

/** A long text takes longer to lay out, so it is drawn less often. */
function drawSoon() {
  drawing ??= setTimeout(() => {
    const started = performance.now();
    drawing = null;
    draw();
    pause = 4 * (performance.now() - started);
  }, pause);
}

function draw() {
  const { turns, pending, isBusy, isLoaded, error } = chat;
  const last = isLoaded && !isBusy ? turns.at(-1) : null;
  const isEmpty = !turns.length && !pending.length;
  if (error) complaint = null; // or it would come back with the connection
  if (turns.length !== $("turns").children.length) sidebar.refresh();
  following($("scroller"), () => {
    showTurns($("turns"), turns);
    showChoices($("choices"), last, send);
    showPending($("pending"), pending, { resend: (key) => chat.resend(key), edit });
    tell($("problem-text"), error ? explain(error) : (complaint ?? chat.notice));
    $("problem").hidden = $("problem-text").hidden;
    $("reconnect").hidden = !error || error.status < 500;
    $("welcome").hidden = !isEmpty || (Boolean(draftName) && !isLoaded);
  });
  $("title").textContent = turns[0]?.message ?? pending[0]?.message ?? labels.new_chat;
  $("forget").hidden = isEmpty;
  $("stop").hidden = !isBusy;
  $("send").disabled = isBusy || !input.value.trim();
  input.placeholder = last?.reply.question ? labels.answer : labels.ask;
  sidebar.show(chat.id);
}

document.title = $("name").textContent = about.name.replace(/^./, (it) => it.toUpperCase());
$("examples").append(...about.examples.map((it) => button(it, () => send(it))));
showAccount(about.user);

$("composer").onsubmit = (event) => {
  event.preventDefault();
  if (send(input.value)) write("");
};
input.oninput = () => write(input.value);
sendOnEnter(input);
$("stop").onclick = once(() => attempt(() => chat.stop()).then(focusInput));
$("forget").onclick = once(() => confirm(labels.confirm_delete) && attempt(erase));
$("reconnect").onclick = () => chat.reconnect();
$("new-chat").onclick = () => setTimeout(focusInput);
document.onkeydown = ({ key, isComposing }) => {
  const isForTheDrawer = $("sidebar").matches(":popover-open");
  if (key === "Escape" && !isComposing && !isForTheDrawer && chat.isBusy)
    attempt(() => chat.stop());
};
addEventListener("hashchange", open);
outbox.addEventListener("elsewhere", () => chat.refresh());

open();
focusInput();
