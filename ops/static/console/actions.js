// Selecting rows, confirming, copying, and filters that apply themselves.

const dialog = document.querySelector("#confirm");

function showSelection(changed) {
  const boxes = [...document.querySelectorAll("input[type=checkbox][form=selection]")];
  const all = document.querySelector("[data-select-all]");
  if (changed === all) for (const box of boxes) box.checked = all.checked;
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  const bar = document.querySelector("#selected");
  bar.hidden = count === 0;
  bar.querySelector("output").value = `${count} selected`;
}

function confirmFirst(button) {
  dialog.querySelector("p").textContent = button.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = button.dataset.confirmWith ?? button.textContent;
  // On submit and not on close, which comes later: by then a refresh may have removed the button.
  dialog.onsubmit = ({ submitter }) => submitter.value && button.form.requestSubmit(button);
  dialog.showModal();
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Over plain HTTP there is no clipboard, and the text is left selected.
  await navigator.clipboard?.writeText(source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all], [form=selection]")) showSelection(target);
  if (target.matches("[data-submit-on-change] select")) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm) {
    event.preventDefault();
    confirmFirst(button);
  } else if (button?.dataset.copy) {
    copy(button);
  }
});

for (const form of document.querySelectorAll("form.filters:not([method=post])")) {
  // With several fields and no button, a browser would ignore Enter.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && event.target.matches("input")) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

// Reloading then asks for the page again, instead of sending the form that made it.
if (document.querySelector("[data-shown-once]")) history.replaceState(null, "", location.href);
