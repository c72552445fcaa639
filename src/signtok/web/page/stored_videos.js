// The list of videos that are stored but not shown ("Set aside"), and the notes about storage.
import { counted, element } from "./dom.js";
import { storage } from "./storage.js";

export function summaryOf({ lines }) {
  const unsure = lines.filter((line) => line.unsure).length;
  return `${counted(lines.length, "line")}${unsure ? `, ${unsure} unsure` : ""}`;
}

// actions: what each of a row's buttons does with its work, by the button's class.
export function showStoredVideos(works, translating, actions) {
  const rows = works.map((work) => {
    const row = element("stored-video").content.firstElementChild.cloneNode(true);
    const isIdle = work !== translating;
    const offered = { open: work.result, again: !work.result && isIdle, save: work.isRecording && work.pieces.length, discard: isIdle };
    row.querySelector(".name").textContent = work.name;
    row.querySelector(".state").textContent = work.result ? summaryOf(work) : isIdle ? "Not translated" : "Being translated";
    for (const [name, action] of Object.entries(actions)) {
      const button = row.querySelector(`.${name}`);
      button.ariaLabel = `${button.textContent}: ${work.name}`;
      button.onclick = () => action(work);
      if (!offered[name]) button.remove();
    }
    return row;
  });
  element("stored-videos").hidden = !rows.length;
  element("stored-videos").querySelector("ul").replaceChildren(...rows);
}

export function showStorageNote() {
  const hasProblem = !storage.isAvailable || storage.hasFailed;
  element("storage-note").hidden = hasProblem;
  element("storage-warning").hidden = !hasProblem;
}
