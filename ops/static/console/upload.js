// Sends dropped or chosen files to POST /ingest, a few at a time, and shows how each is going.

const AT_ONCE = 3;

const form = document.querySelector("#upload");
// Kept out of the page, where Unfold would take it for one of its own widgets.
const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true });
const panel = form.querySelector("#uploads");
const waiting = [];
const tally = { files: 0, accepted: 0, known: 0, refused: 0, sending: 0 };

const unfinished = () => waiting.length + tally.sending;

function showTally() {
  const parts = [`${tally.accepted + tally.known} of ${tally.files} uploaded`];
  if (tally.known) parts.push(`${tally.known} already here`);
  if (tally.refused) parts.push(`${tally.refused} refused`);
  panel.querySelector("h2").textContent = parts.join(", ");
  const total = panel.querySelector("header progress");
  Object.assign(total, { max: tally.files, value: tally.files - unfinished() });
  panel.hidden = false;
}

function add(files) {
  for (const file of files) {
    const row = form.querySelector("template").content.firstElementChild.cloneNode(true);
    row.querySelector("a").textContent = file.name;
    panel.querySelector("ul").append(row);
    waiting.push({ file, row });
    tally.files += 1;
  }
  sendMore();
}

function sendMore() {
  while (waiting.length && tally.sending < AT_ONCE) {
    tally.sending += 1;
    upload(waiting.shift()).finally(() => {
      tally.sending -= 1;
      sendMore();
    });
  }
  if (tally.files) showTally();
}

async function upload({ file, row }) {
  const [name, bar, note] = row.children;
  try {
    const receipt = await send(file, (fraction) => {
      bar.value = fraction;
      note.textContent = `${Math.round(100 * fraction)}%`;
    });
    if (receipt.dedup_hit) {
      tally.known += 1;
      name.href = `${form.dataset.jobUrl}${receipt.job_id}/`;
      note.textContent = "The same file is already here";
    } else {
      // The list of documents below takes its story from here.
      tally.accepted += 1;
      row.remove();
    }
  } catch (error) {
    tally.refused += 1;
    note.textContent = error.message;
    note.className = "bad";
  }
  bar.remove();
}

// XMLHttpRequest, because fetch cannot report an upload's progress.
function send(file, onProgress) {
  return new Promise((resolve, reject) => {
    if (file.size > form.dataset.maxBytes) throw new Error("It is larger than the limit.");
    const body = new FormData(form);
    body.set("file", file);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", body.get("csrfmiddlewaretoken"));
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error("The connection was lost. Drop the file again."));
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(new Error(reasonOf(request)));
    request.send(body);
  });
}

function reasonOf({ response, status }) {
  const detail = response?.detail ?? `The server answered ${status}.`;
  if (Array.isArray(detail)) return detail.map((problem) => problem.msg).join(" ");
  return detail.reason ? `${detail.reason} ${detail.suggestion}` : detail;
}

async function* filesIn(entry) {
  if (entry.isFile) {
    yield new Promise((resolve, reject) => entry.file(resolve, reject));
    return;
  }
  const reader = entry.createReader();
  let batch;
  while ((batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length) {
    for (const child of batch) if (!child.name.startsWith(".")) yield* filesIn(child);
  }
}

async function onDrop({ dataTransfer }) {
  const items = [...dataTransfer.items].filter((item) => item.kind === "file");
  // Both must be read before the first await, after which the browser empties the list.
  const dropped = items.map((item) => [item.getAsFile(), item.webkitGetAsEntry()]);
  for (const [file, entry] of dropped) {
    if (!entry?.isDirectory) add([file]);
    else for await (const inside of filesIn(entry)) add([inside]);
  }
}

form.querySelector(".dropzone").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  add([...picker.files]);
  picker.value = "";
});
form.addEventListener("submit", (event) => event.preventDefault());
// The whole page takes a drop, since a near miss would make the browser open the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
  });
}
document.addEventListener("drop", onDrop);
addEventListener("beforeunload", (event) => unfinished() && event.preventDefault());
