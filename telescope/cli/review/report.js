"use strict";

// A row of the CSV for each post. One with a `key` is on the page, perhaps in two cases.
const rows = JSON.parse(document.getElementById("rows").textContent);
const posts = [...document.querySelectorAll(".post")];
const onPage = rows.filter((row) => row.key);
const rowOf = (post) => rows[post.dataset.row];
// One item a post, so that two tabs never overwrite each other's work.
const itemOf = (row) => `telescope-review:${row.key}`;
let unsaved = false;

function withStorage(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    document.getElementById("unsaved").hidden = false;
    return false;
  }
}

function load() {
  withStorage((storage) => {
    for (const row of onPage) {
      const stored = storage.getItem(itemOf(row));
      if (["human", "machine", ""].includes(stored)) row.decision = stored;
    }
  });
  show();
}

function show() {
  for (const post of posts) {
    const { decision } = rowOf(post);
    if (post.dataset.decision === decision) continue;
    post.dataset.decision = decision;
    for (const button of post.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === decision);
    }
  }
  const decided = onPage.filter((row) => row.decision).length;
  document.getElementById("progress").textContent = `${decided} of ${onPage.length} decided`;
}

function decide(post, decision) {
  const row = rowOf(post);
  row.decision = decision;
  if (!withStorage((storage) => storage.setItem(itemOf(row), decision))) unsaved = true;
  show();
}

function download() {
  const cell = (value) => (/^[\w.-]*$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`);
  const lines = rows
    .filter((row) => row.decision)
    .map((row) => [row.id, row.decision, row.kind, String(row.chance ?? "")].map(cell).join());
  const text = ["post_id,decision,kind,chance", ...lines, ""].join("\r\n");
  // Excel takes a file for UTF-8 only if it starts with a byte order mark.
  const mark = /[^\0-\x7f]/.test(text) ? "\ufeff" : "";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([mark, text], { type: "text/csv" }));
  link.download = "decisions.csv";
  link.click();
  unsaved = false;
}

function moveTo(post) {
  post?.focus({ preventScroll: true });
  post?.scrollIntoView({ block: post.offsetHeight < innerHeight / 2 ? "center" : "start" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const post = document.activeElement?.closest(".post");
  const place = posts.indexOf(post);
  const key = event.key.toLowerCase();
  const decision = { h: "human", m: "machine", u: "" }[key];
  if (decision !== undefined) {
    // A key that is held down must not decide posts that nobody read.
    if (!post || event.repeat) return;
    decide(post, decision);
    if (decision) moveTo(posts[place + 1]);
  } else if (["j", "k", "n"].includes(key) && !post) {
    moveTo(posts.find((each) => !rowOf(each).decision) ?? posts[0]);
  } else if (key === "j" || key === "k") {
    moveTo(posts[place + (key === "j" ? 1 : -1)]);
  } else if (key === "n") {
    moveTo(posts.slice(place).find((each) => each.parentElement !== post.parentElement));
  }
}

document.querySelector("main").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const post = button?.closest(".post");
  if (post) decide(post, rowOf(post).decision === button.value ? "" : button.value);
});
document.getElementById("download").addEventListener("click", download);
addEventListener("keydown", onKey);
addEventListener("storage", load);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
load();
