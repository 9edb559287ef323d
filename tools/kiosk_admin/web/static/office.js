// Keeps a page's live part current, and shows that an upload is under way.

const REFRESH_MS = 2000;

async function refresh(live, last) {
  const response = await fetch(live.dataset.live, { headers: { "X-Refresh": "1" } });
  if (response.redirected) location.assign(response.url); // the session has ended
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  const html = fresh.innerHTML;
  if (html !== last) {
    const focused = live.contains(document.activeElement) && document.activeElement.id;
    live.replaceChildren(...fresh.childNodes);
    if (focused) document.getElementById(focused)?.focus();
  }
  return html;
}

async function keepCurrent(live) {
  for (let last = live.innerHTML; ; ) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const html = await refresh(live, last).catch(() => null);
    document.getElementById("stale").hidden = html !== null;
    last = html ?? last;
  }
}

document.addEventListener("submit", ({ target }) => {
  const input = target.querySelector("input[type=file]");
  if (input?.files.length) target.querySelector("progress").hidden = false;
});

// Refuse too large a file at once, while the rest of the form is still filled in.
document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const megabytes = [...target.files].reduce((sum, file) => sum + file.size / 1e6, 0);
  const limit = Number(target.dataset.megabytes);
  target.setCustomValidity(megabytes > limit ? `Choose ${limit} MB at most.` : "");
  target.reportValidity();
});

document.querySelectorAll("[data-live]").forEach(keepCurrent);

document.querySelector("[data-tick-all]")?.addEventListener("click", ({ target }) => {
  for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = true;
});
