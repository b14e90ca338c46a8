// Tails the log stream. A line is only ever set as text, whatever it holds.

const MAX_LINES = 2000;
const TAIL = 200;
const RECONNECT_MS = 2000;
// The server sends a heartbeat every 5 s, so a longer silence is a link that died without a word.
const SILENCE_MS = 12_000;
const CLOCK = new Intl.DateTimeFormat([], {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

const panel = document.querySelector("#log");
const filters = document.querySelector("#log-filters");
const list = panel.querySelector("ol");
const badge = panel.querySelector("[role=status]");
const pauseButton = panel.querySelector("[data-pause]");

let source, timer, lastEventId, frame;
let link = "connecting";
let isPaused = false;
let unshown = [];

function showState() {
  const [tone, words] =
    link === "lost" ? ["bad", "Connection lost, retrying"]
    : isPaused ? ["warn", `Paused, ${unshown.length} new`]
    : link === "open" ? ["good", "Connected"]
    : ["plain", "Connecting"];
  badge.className = `status ${tone}`;
  if (badge.textContent !== words) badge.textContent = words;
}

function rowFor(line) {
  const row = panel.querySelector("template").content.firstElementChild.cloneNode(true);
  const [time, level, queue, job, message] = row.children;
  row.dataset.level = level.textContent = line.level;
  time.textContent = CLOCK.format(new Date(line.timestamp));
  time.title = time.dateTime = line.timestamp;
  queue.textContent = line.queue ?? "";
  message.textContent = line.message;
  message.title = ["request_id", "trace_id"]
    .filter((name) => line[name])
    .map((name) => `${name} ${line[name]}`)
    .join("\n");
  if (line.job_id) {
    job.textContent = line.job_id.slice(0, 8);
    job.href = `${panel.dataset.jobUrl}${encodeURIComponent(line.job_id)}/`;
  }
  return row;
}

function draw() {
  if (!isPaused) {
    const isFollowing = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    list.append(...unshown.splice(0).map(rowFor));
    while (list.childElementCount > MAX_LINES) list.firstElementChild.remove();
    if (isFollowing) list.scrollTop = list.scrollHeight;
  }
  showState();
}

function onLine(event) {
  unshown.push(JSON.parse(event.data));
  if (unshown.length > MAX_LINES) unshown.shift();
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

function onSignOfLife(event) {
  lastEventId = event.lastEventId || lastEventId;
  link = "open";
  clearTimeout(timer);
  timer = setTimeout(onLoss, SILENCE_MS);
  showState();
}

function onLoss() {
  disconnect();
  link = "lost";
  timer = setTimeout(connect, RECONNECT_MS);
  showState();
}

function disconnect() {
  source?.close();
  clearTimeout(timer);
}

function connect() {
  disconnect();
  const query = new URLSearchParams(new FormData(filters));
  if (lastEventId) query.set("last_event_id", lastEventId);
  else query.set("tail", TAIL);
  source = new EventSource(`${panel.dataset.stream}?${query}`);
  for (const type of ["open", "log", "heartbeat"]) source.addEventListener(type, onSignOfLife);
  source.addEventListener("log", onLine);
  source.addEventListener("error", onLoss);
  timer = setTimeout(onLoss, SILENCE_MS);
}

function clear() {
  unshown = [];
  list.replaceChildren();
  showState();
}

function applyFilters() {
  const query = new URLSearchParams(new FormData(filters));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  lastEventId = undefined;
  clear();
  connect();
}

let typing;
filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, 250);
});
filters.addEventListener("submit", (event) => event.preventDefault());
panel.querySelector("[data-clear]")?.addEventListener("click", clear);
pauseButton.addEventListener("click", () => {
  isPaused = !isPaused;
  pauseButton.textContent = isPaused ? "Resume" : "Pause";
  draw();
});
// A browser gives one server six connections, so a hidden tab gives its own back and resumes later.
document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));
if (!document.hidden) connect();
