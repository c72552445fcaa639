// The list of lines, in which the user corrects the translation. A line's size never depends on the focus.
import { clock, confidenceText, element, make } from "./dom.js";

const confidenceLabel = (line) => (line.unsure ? `[?] Unsure: ${line.doubt}` : `Confidence ${confidenceText(line.confidence)}`);

export class Lines {
  constructor(player) {
    this.player = player;
    this.list = element("lines");
    player.onLine = (line) => this.markCurrent(line);
    element("undo").onclick = () => this.undoOrRedo("undo");
    element("redo").onclick = () => this.undoOrRedo("redo");
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing || element("result").hidden) return;
      // On a keyboard of another script, the key's place counts.
      const letter = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
      if (letter !== "Z" && !(letter === "Y" && event.ctrlKey)) return;
      event.preventDefault();
      this.undoOrRedo(letter === "Z" && !event.shiftKey ? "undo" : "redo");
    });
  }

  show(work) {
    this.work = work;
    this.list.replaceChildren(...(work?.lines ?? []).map((line, number) => this.itemOf(line, number)));
    if (!work) return;
    work.lines.forEach((_, number) => this.drawLine(number));
    this.refresh();
  }

  itemOf(line, number) {
    const item = element("line").content.firstElementChild.cloneNode(true);
    const part = (selector) => item.querySelector(selector);
    const field = part("textarea");
    const original = this.work.result.segments[number];
    const change = (text, verdict, run) => {
      this.work.change(number, text, verdict, run);
      field.focus({ preventScroll: true });
      this.drawLine(number);
      this.refresh();
    };

    part(".times").textContent = `${clock(line.start)} – ${clock(line.end)}`;
    part(".times").title = "Play this line";
    part(".times").onclick = () => this.player.playLine(line);
    part(".verdict").dataset.first = confidenceLabel(original);
    part(".confirm").hidden = !original.unsure;
    part(".confirm").onclick = () => change(line.text, "Confirmed");
    field.ariaLabel = `Line at ${clock(line.start)}`;
    field.onfocus = () => this.player.visit(line);
    field.onblur = () => this.work?.endRun();
    field.onbeforeinput = (event) => {
      // The browser's own history, which its menus reach, knows nothing of marks and alternatives.
      const direction = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
      if (direction) {
        event.preventDefault();
        this.undoOrRedo(direction);
      } else if (field.selectionStart !== field.selectionEnd) this.work.endRun();
    };
    // Typing on is one edit, and so is deleting on. A paste is an edit of its own.
    field.oninput = ({ inputType = "" }) => change(field.value, "Corrected", inputType.match(/Text$|^deleteContent/)?.[0]);
    for (const { text, confidence } of line.alternatives) {
      const title = `Use this instead (confidence ${confidenceText(confidence)})`;
      const onclick = () => change(text, "Corrected");
      part(".alternatives").append(make("button", { className: "quiet", dir: "auto", textContent: text, title, onclick }));
    }
    return item;
  }

  undoOrRedo(direction) {
    const number = this.work[direction]();
    if (number === undefined) return;
    const button = element(direction);
    const isByButton = document.activeElement === button;
    const item = this.list.children[number];
    this.drawLine(number);
    this.refresh();
    this.player.visit(this.work.lines[number]);
    this.reveal(item);
    // The button keeps the focus and its place, so that it can be pressed again.
    if (!isByButton || button.disabled) item.querySelector("textarea").focus({ preventScroll: isByButton });
  }

  drawLine(number) {
    const line = this.work.lines[number];
    const item = this.list.children[number];
    const field = item.querySelector("textarea");
    if (field.value !== line.text) field.value = line.text;
    item.classList.toggle("unsure", line.unsure);
    item.querySelector(".verdict span").textContent = line.text.trim() ? (line.verdict ?? confidenceLabel(line)) : "Left out";
  }

  refresh() {
    element("undo").disabled = !this.work.past.length;
    element("redo").disabled = !this.work.future.length;
    this.player.refresh();
  }

  markCurrent(line) {
    [...this.list.children].forEach((item, number) => {
      const isCurrent = this.work.lines[number] === line;
      item.ariaCurrent = isCurrent ? "true" : null;
      for (const button of item.querySelectorAll(".alternatives button")) button.tabIndex = isCurrent ? 0 : -1;
      if (isCurrent && !this.list.matches(":hover, :focus-within")) this.reveal(item);
    });
  }

  // Scrolls the list, and never the page.
  reveal(item) {
    const [inner, outer] = [item, this.list].map((one) => one.getBoundingClientRect());
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      this.list.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 3;
    }
  }
}
