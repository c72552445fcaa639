// The lines and the recording, as files.
import { counted, element, save, say } from "./dom.js";
import { request, NoAnswer } from "./server.js";

export function saveVideo(work) {
  save(work.file, work.name);
  work.update({ isVideoSaved: true });
}

export async function download(work, format) {
  const { edits } = work; // What is typed while the server answers is not in the file.
  const lines = work.lines.filter((line) => line.text.trim()).map(({ start, end, text, unsure }) => ({ start, end, text, unsure }));
  const unsure = lines.filter((line) => line.unsure).length;
  const name = `${work.name.replace(/\.[^.]*$/, "")}.${format}`;
  element("download-note").textContent = "";
  if (format === "csv" && !lines.length) return warn("Nothing was downloaded, because every line is empty.");
  try {
    const { file, leftOut } = await exported(format, work.name, lines);
    if (!file) return warn(`Nothing was downloaded. ${adviceOn(unsure, leftOut - unsure)}`);
    save(file, name);
    // An unsure line is the model's own. Any other that was left out holds something that the person typed.
    if (leftOut <= unsure) work.update({ downloaded: edits });
    if (leftOut) warn(`Downloaded ${name}. ${adviceOn(unsure, leftOut - unsure)}`);
    else say(`Downloaded ${name}${unsure ? `, with ${unsure} still marked [?]` : ""}`);
  } catch (error) {
    warn(error instanceof NoAnswer ? `${error.message} VTT can be downloaded without it.` : error.message);
  }
}

async function exported(format, video, lines) {
  const leftOutBy = (answer) => Number(answer.headers?.get("Signtok-Left-Out") ?? 0);
  try {
    const response = await request("api/export", { method: "POST", body: JSON.stringify({ format, video, lines }) });
    return { file: await response.blob(), leftOut: leftOutBy(response) };
  } catch (error) {
    if (leftOutBy(error)) return { file: null, leftOut: leftOutBy(error) };
    if (format === "vtt") return { file: new Blob([vttOf(lines)], { type: "text/vtt" }), leftOut: 0 };
    throw error;
  }
}

function adviceOn(unsure, marked) {
  const sentence = (count, noun, remedy) =>
    count ? [`${counted(count, noun)} ${count === 1 ? "was" : "were"} left out. To include ${count === 1 ? "it" : "them"}, ${remedy}.`] : [];
  return [
    ...sentence(unsure, "unsure line", "press Confirm or correct the text"),
    ...sentence(marked, "marked line", "delete [?] or [no signer found] from the text"),
  ].join(" ");
}

// Also beside the buttons, from where the status may be out of sight.
function warn(message) {
  say(message, "fault");
  element("download-note").textContent = message;
}

// The server writes all formats. This one is here too, so that corrections can always leave the browser.
function vttOf(lines) {
  const time = (seconds) => new Date(Math.round(1000 * seconds)).toISOString().slice(11, 23);
  const plain = (text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const cueOf = ({ start, end, text, unsure }, number) => `${number + 1}\n${time(start)} --> ${time(end)}\n${unsure ? "[?] " : ""}${plain(text)}\n\n`;
  return `WEBVTT\n\n${lines.map(cueOf).join("")}`;
}
