// The findings inbox: which rows are selected.
import { find, findAll } from "./dom.js";

const all = find("#select-all", HTMLInputElement);
const boxes = findAll("input[name=ids]").filter((box) => box instanceof HTMLInputElement);
const chosen = () => boxes.filter((box) => box.checked);

function count() {
  const selected = chosen().length;
  all.checked = selected > 0 && selected === boxes.length;
  all.indeterminate = selected > 0 && !all.checked;
  find("#selected", HTMLElement).textContent = selected > 0 ? `${selected} selected` : "Select rows to triage";
  for (const control of findAll("#bulk :is(button, input, select)"))
    control.toggleAttribute("disabled", selected === 0);
}

all.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  count();
});
for (const box of boxes) box.addEventListener("change", count);
count();
