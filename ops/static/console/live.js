// Refreshes each element that has `data-every`, through htmx, and says when that is not working.

const STOPPED_KEY = "liveUpdatesStopped";
const LABELS = { live: "Live", held: "On hold", stopped: "Stopped", lost: "Offline" };

const toggle = document.querySelector("#live-switch");
const warning = document.querySelector("#connection-lost");
const failing = new Set();
const held = new Set();
const lastAnswers = new WeakMap();
let isStopped = sessionStorage.getItem(STOPPED_KEY) === "yes";
let isPressing = false;
let lastSuccess = new Date();

/** Replacing what a person is selecting, pressing or confirming would undo their work. */
function isInUse(region) {
  const selection = getSelection();
  return (
    isPressing ||
    document.querySelector("dialog[open]") ||
    region.querySelector("input:checked, :focus-visible") ||
    (!selection.isCollapsed && selection.containsNode(region, true))
  );
}

function refresh(region) {
  // A slow answer is left to arrive, so that requests never pile up behind it.
  if (!isStopped && !document.hidden && !region.matches(".htmx-request")) {
    htmx.trigger(region, "refresh");
  }
}

function showState() {
  const state = isStopped ? "stopped" : failing.size ? "lost" : held.size ? "held" : "live";
  toggle.dataset.state = state;
  toggle.textContent = LABELS[state];
  warning.hidden = state !== "lost";
}

function onAnswer({ detail: { elt: region, xhr, successful } }) {
  if (successful) {
    failing.delete(region);
    if (!failing.size) lastSuccess = new Date();
  } else {
    failing.add(region);
    const cause = xhr.status === 503 ? "The database is down" : "The connection to the server is lost";
    warning.lastElementChild.textContent =
      `${cause}. This page shows how things stood at ${lastSuccess.toLocaleTimeString()}, and keeps trying.`;
  }
  showState();
}

function beforeSwap({ detail }) {
  const { target: region, xhr } = detail;
  const asked = new URL(region.getAttribute("hx-get"), location);
  const isLoggedOut = new URL(xhr.responseURL).pathname !== asked.pathname;
  if (isInUse(region)) held.add(region);
  else held.delete(region);
  if (isLoggedOut || xhr.status === 404) {
    detail.shouldSwap = false;
    location.reload();
  } else if (held.has(region) || lastAnswers.get(region) === xhr.response) {
    detail.shouldSwap = false;
  } else if (detail.shouldSwap) {
    lastAnswers.set(region, xhr.response);
  }
}

if (toggle) {
  const regions = document.querySelectorAll("[data-every]");
  for (const region of regions) setInterval(refresh, region.dataset.every * 1000, region);
  document.addEventListener("visibilitychange", () => regions.forEach(refresh));
  document.addEventListener("htmx:afterRequest", onAnswer);
  document.addEventListener("htmx:beforeSwap", beforeSwap);
  document.addEventListener("pointerdown", ({ button }) => (isPressing = button === 0));
  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, () => (isPressing = false));
  }
  toggle.addEventListener("click", () => {
    isStopped = !isStopped;
    sessionStorage.setItem(STOPPED_KEY, isStopped ? "yes" : "no");
    showState();
    regions.forEach(refresh);
  });
  showState();
}
