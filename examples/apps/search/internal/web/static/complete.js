// Offers completions under the search box. The page works without it.
"use strict";

const input = document.querySelector("input[name=q]");
const list = document.querySelector("#suggestions");
let request = null;
let typed = "";
let selected = -1;

function show(suggestions) {
  list.replaceChildren(...suggestions.map((text, i) => {
    const item = document.createElement("li");
    const rest = document.createElement("b");
    rest.textContent = text.slice(typed.length);
    item.append(text.slice(0, typed.length), rest);
    item.id = `suggestion-${i}`;
    item.setAttribute("role", "option");
    return item;
  }));
  selected = -1;
  list.hidden = suggestions.length === 0;
  input.setAttribute("aria-expanded", !list.hidden);
  input.removeAttribute("aria-activedescendant");
}

function dismiss() {
  request?.abort();
  show([]);
}

// The arrows go round the suggestions and what was typed, which is number -1.
function move(by) {
  const items = list.children;
  items[selected]?.removeAttribute("aria-selected");
  selected = (selected + 1 + by + items.length + 1) % (items.length + 1) - 1;
  items[selected]?.setAttribute("aria-selected", true);
  input.setAttribute("aria-activedescendant", items[selected]?.id ?? "");
  input.value = items[selected]?.textContent ?? typed;
}

input.addEventListener("input", async () => {
  dismiss(); // the old list is for an earlier prefix
  request = new AbortController();
  const { signal } = request;
  typed = input.value;
  try {
    const response = await fetch(new URL(`complete?q=${encodeURIComponent(typed)}`, input.form.action), { signal });
    const suggestions = await response.json();
    if (response.ok && !signal.aborted) show(suggestions);
  } catch {
    // Aborted or offline: the list stays empty.
  }
});

input.addEventListener("keydown", (event) => {
  // While an input method is composing, the arrows are its own.
  if (list.hidden || event.isComposing) return;
  switch (event.key) {
    case "ArrowDown": move(1); break;
    case "ArrowUp": move(-1); break;
    case "Escape": input.value = typed; dismiss(); break;
    default: return;
  }
  event.preventDefault();
});

input.addEventListener("blur", dismiss);
input.form.addEventListener("submit", dismiss);

// Back brings a page out of the browser's cache just as it was left, with the
// next query in the box.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  dismiss();
  input.form.reset();
});

// The box keeps the focus, or its blur would empty the list before the click.
list.addEventListener("mousedown", (event) => event.preventDefault());

list.addEventListener("click", (event) => {
  const item = event.target.closest("li");
  if (item) {
    input.value = item.textContent;
    input.form.requestSubmit();
  }
});
