const setup = JSON.parse(document.querySelector("[data-setup]").dataset.setup);
const toast = document.getElementById("toast");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function say(text, { failed = false, undoable = false } = {}) {
  toast.className = !text ? "empty" : failed ? "failed" : "";
  toast.firstChild.textContent = text;
  toast.querySelector("[data-undo-last]").hidden = !undoable;
}

// Gives JSON as values, and a part of the page as text. Every request names the run on show.
async function ask(path, { body, ...query } = {}) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // A page's address may hold the token, which fetch refuses.
  const url = `${location.origin}${location.pathname}/${path}?${new URLSearchParams({ run: setup.run, ...query })}`;
  const response = await fetch(url, sent).catch(() => {
    throw new Error("The review app does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("Content-Type").includes("json") ? response.json() : response.text();
}

// Answers can overtake each other. This drops any that a later request has made stale.
function newestOnly() {
  let turn = 0;
  return (...request) => {
    const own = ++turn;
    return new Promise((resolve, reject) =>
      ask(...request).then(
        (answer) => own === turn && resolve(answer),
        (error) => own === turn && reject(error),
      ),
    );
  };
}

function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message, { failed: true });
});
