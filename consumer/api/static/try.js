// The form: sends a text to v1/explain, and says why when there is no answer.

import { Drafts } from "./drafts.js";
import { byId, element } from "./elements.js";
import { showResult } from "./result.js";

const PROBLEMS = {
  unauthorized: "The token is wrong. Ask whoever runs this server for its API token.",
  too_large: "This text is too long for the server. Paste a shorter part of it.",
  queue_full: "The server is busy. Wait a moment, and check again.",
  loading: "The server is still loading its models. Wait a moment, and check again.",
  stopping: "The server is shutting down. Check again when it is back.",
};
const UNREACHABLE = "The server did not answer. Check that it is running, and try again.";
const SLOW = "The server has not answered yet. It may be busy or stuck. Still waiting…";
const TIMED_OUT = "The server did not answer in two minutes. Check its log, and try again.";
const [SLOW_MS, TIMEOUT_MS] = [10_000, 120_000];
const SAMPLE_GROUPS = { machine: "Written by a language model", human: "Written by a person" };

const [form, text, sample, token, button] = ["form", "text", "sample", "token", "check"].map(byId);
const drafts = new Drafts(text, byId("restore"));
let pending = null;
const timers = [];

class Problem extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

async function explain(post, signal) {
  const secret = token.value.trim();
  if (!post.trim()) throw new Problem("Paste a text, or pick a sample.", text);
  if (!byId("token-field").hidden && !secret) {
    throw new Problem("This server needs its API token. Enter it, and check again.", token);
  }
  if (/[^!-~]/.test(secret)) throw new Problem(PROBLEMS.unauthorized, token);
  const response = await fetch("v1/explain", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(secret && { Authorization: `Bearer ${secret}` }),
    },
    body: JSON.stringify({ text: post }),
    signal,
  });
  if (response.ok) return response.json();
  const { cause, detail } = await response.json().catch(() => ({})); // a proxy may answer in HTML
  if (cause === "unauthorized") byId("token-field").hidden = false;
  const message = PROBLEMS[cause] ?? detail ?? `The server answered with error ${response.status}.`;
  throw new Problem(message, cause === "unauthorized" && token);
}

// The server drops the work of a request that is aborted.
function reset() {
  pending?.abort();
  pending = null;
  timers.splice(0).forEach(clearTimeout);
  button.textContent = "Check";
  byId("result").hidden = true;
  byId("problem").textContent = byId("status").textContent = "";
}

function showProblem(message, className = "") {
  Object.assign(byId("problem"), { textContent: message, className: `notice ${className}` });
  byId("problem").scrollIntoView({ block: "nearest" });
}

function fail(message) {
  reset();
  showProblem(message);
}

async function check() {
  reset();
  const own = (pending = new AbortController());
  const post = text.value;
  button.textContent = byId("status").textContent = "Checking…";
  timers.push(setTimeout(showProblem, SLOW_MS, SLOW, "waiting"), setTimeout(fail, TIMEOUT_MS, TIMED_OUT));
  try {
    const explanation = await explain(post, own.signal);
    reset();
    byId("status").textContent = showResult(post, explanation);
    byId("headline").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (pending !== own) return;
    fail(error instanceof Problem ? error.message : UNREACHABLE);
    if (error.field) error.field.focus();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
// A verdict must never stand beside a text that it is not about.
text.addEventListener("input", () => {
  sample.value = "";
  drafts.edited();
  reset();
});
sample.addEventListener("change", () => {
  if (!sample.value) return restore();
  drafts.showSample(sample.value);
  check();
});
byId("restore").addEventListener("click", () => {
  restore();
  text.focus();
});

function restore() {
  sample.value = "";
  drafts.restore();
  reset();
}

const setup = await fetch("static/setup.json", { signal: AbortSignal.timeout(SLOW_MS) })
  .then((response) => response.json())
  .catch(() => {
    showProblem(UNREACHABLE);
    return { needs_token: false, samples: [] };
  });
byId("token-field").hidden = !setup.needs_token;
for (const [label, heading] of Object.entries(SAMPLE_GROUPS)) {
  const options = setup.samples
    .filter((each) => each.label === label)
    .map((each) => {
      const opening = `${each.text.split(" ").slice(0, 7).join(" ")}…`;
      return element("option", { value: each.text }, label === "human" ? each.author : opening);
    });
  sample.append(element("optgroup", { label: heading }, ...options));
}
