// The list of lines, in which the user corrects the translation.
import { clock, element, make } from "./dom.js";

export function showLines(lines, player, onEdit) {
  element("lines").replaceChildren(...lines.map((line) => itemOf(line, player, onEdit)));
  player.refresh();
}

function itemOf(line, player, onEdit) {
  const item = element("line").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  const field = part("textarea");
  const percent = (confidence) => `${Math.min(99, Math.round(100 * confidence))}%`;

  function judge(verdict) {
    item.classList.toggle("unsure", line.unsure);
    part(".confirm").hidden = !line.unsure;
    part(".verdict").textContent = verdict;
  }

  function settle(text, verdict) {
    Object.assign(line, { text, unsure: false });
    if (field.value !== text) field.value = text;
    judge(text.trim() ? verdict : "Left out");
    field.focus();
    player.refresh();
    onEdit();
  }

  judge(line.unsure ? `[?] Unsure: ${line.doubt}` : `Confidence ${percent(line.confidence)}`);
  part(".times").textContent = `${clock(line.start)} – ${clock(line.end)}`;
  part(".times").title = "Play this line";
  part(".times").onclick = () => player.playLine(line);
  part(".confirm").onclick = () => settle(line.text, "Confirmed");
  field.value = line.text;
  field.ariaLabel = `Line at ${clock(line.start)}`;
  field.oninput = () => settle(field.value, "Corrected");
  field.onfocus = () => player.visit(line);
  for (const { text, confidence } of line.alternatives) {
    const title = `Use this instead (confidence ${percent(confidence)})`;
    const onclick = () => settle(text, "Corrected");
    part(".alternatives").append(make("button", { className: "quiet", dir: "auto", textContent: text, title, onclick }));
  }
  return item;
}
