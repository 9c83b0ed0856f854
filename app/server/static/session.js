// Signing in and out. A change of user loads the page anew, so nothing of the last one stays.

import { Refusal, apiKey, explain, get } from "./api.js";
import { $, tell } from "./dom.js";
import { labels, signOutUrl } from "./settings.js";
import { forgetAll } from "./storage.js";

const RETRY_SECONDS = 2;
const otherTabs = new BroadcastChannel(`cuegraph sign-out ${location.pathname}`);

/** Gives what the server answers at `path`, once it lets the user in. */
export async function signIn(path) {
  for (;;) {
    try {
      const answer = await get(path);
      $("gate").remove();
      $("app").hidden = false;
      return answer;
    } catch (error) {
      await waitAtGate(error);
    }
  }
}

export function showAccount(user) {
  $("account").hidden = user === null;
  $("user").textContent = $("user").title = user;
  $("sign-out").hidden = !(apiKey.get() || signOutUrl);
  $("sign-out").onclick = () => {
    otherTabs.postMessage(user);
    signOut(user);
  };
  otherTabs.onmessage = ({ data }) => data === user && signOut(user);
}

/** For when the server no longer knows this user. Their drafts wait for them. */
export function startOver() {
  $("app").hidden = true;
  location.reload();
}

function signOut(user) {
  $("app").hidden = true;
  apiKey.clear();
  forgetAll(user);
  history.replaceState(null, "", location.pathname + location.search);
  if (signOutUrl) location.replace(signOutUrl);
  else location.reload();
}

async function waitAtGate(error) {
  const isRefused = error instanceof Refusal && error.status < 500;
  const wantsKey = Boolean(error.wantsKey);
  const keyNote = apiKey.get() ? labels.key_wrong : labels.key_note;
  const reason = error.status === 401 ? labels.signed_out : explain(error);
  tell($("gate-note"), wantsKey ? keyNote : reason);
  $("gate").hidden = false;
  $("key").hidden = $("key").disabled = !wantsKey;
  $("enter").textContent = wantsKey ? labels.sign_in : labels.retry;
  $("key").focus();

  await new Promise((resolve) => {
    if (!isRefused) setTimeout(resolve, 1000 * RETRY_SECONDS);
    $("gate").onsubmit = (event) => resolve(event.preventDefault());
  });
  if (wantsKey) apiKey.set($("key").value.trim());
  $("key").value = "";
}

// The Back button could bring a frozen page back after its user has left.
addEventListener("pageshow", (event) => event.persisted && startOver());
