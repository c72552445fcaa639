// Getting a video to the server, and its lines back to the user. Text enters the page only as textContent.
import { Camera } from "./camera.js";
import { element, save } from "./dom.js";
import { showLines } from "./lines.js";
import { Player } from "./player.js";

const player = new Player();
const camera = new Camera(element("preview"));
let shown = null; // The video, and its lines as the user has left them.
let unsaved = false;
let upload = null;

function say(message, kind = "") {
  Object.assign(element("status"), { textContent: message, className: kind });
}

function showOnly(view) {
  for (const name of ["welcome", "booth", "result"]) element(name).hidden = name !== view;
  element("close-camera").hidden = view !== "booth";
  element("camera").textContent = view === "booth" ? "Start recording" : "Use the webcam";
  element("camera").className = "";
}

function closeCamera() {
  camera.close();
  showOnly(shown ? "result" : "welcome");
}

async function ask(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Start 'signtok serve' again.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The server failed. Its terminal says why." }));
  throw new Error(error);
}

async function translationOf(file, signal) {
  if (file.size > info.max_bytes) {
    throw new Error(`${file.name} is over the limit of ${info.max_bytes / 1e6} MB. Use 'signtok translate'.`);
  }
  say(`Translating ${file.name}`, "working");
  for (;;) {
    try {
      const path = `api/translate?name=${encodeURIComponent(file.name)}`;
      return await (await ask(path, { method: "POST", body: file, signal })).json();
    } catch (error) {
      if (error.message !== "busy") throw error;
      say("The server is busy. Waiting for a turn", "working");
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

const mayReplace = () => !unsaved || confirm("Your corrections have not been downloaded. Go on without them?");

async function translate(file, recorded = false) {
  closeCamera();
  upload?.abort();
  upload = new AbortController();
  try {
    const result = await translationOf(file, upload.signal);
    const lines = result.segments;
    shown = { file, lines };
    unsaved = false;
    closeCamera();
    player.open(file, result, () => say("This browser cannot play the video, so only its skeleton is shown."));
    showLines(lines, player, () => (unsaved = true));
    element("save-video").hidden = !recorded;
    for (const button of downloads) button.disabled = !lines.length;
    const count = lines.length === 1 ? "1 line" : `${lines.length} lines`;
    const unsure = lines.filter((line) => line.unsure).length;
    if (lines.length) say(`${file.name}: ${count}${unsure ? `, ${unsure} unsure` : ""}`);
    else say("No signing was found. Keep the hands in the picture, in good light.", "fault");
    element("play").focus();
  } catch (error) {
    if (error.name !== "AbortError") say(error.message, "fault");
  }
}

async function useCamera() {
  if (camera.isRecording) return translate(await camera.stop(), true);
  if (camera.isOpen) {
    camera.record(info.max_seconds, useCamera);
    Object.assign(element("camera"), { textContent: "Stop and translate", className: "recording" });
    return say("Recording", "working");
  }
  if (!mayReplace()) return;
  try {
    await camera.open();
  } catch (error) {
    return say(`The webcam cannot be used (${error.message}). Allow it in the browser, or choose a video.`, "fault");
  }
  upload?.abort();
  player.pause();
  showOnly("booth");
  say("Put your head, shoulders and hands in the picture.");
}

async function download(format) {
  const lines = shown.lines.filter((line) => line.text.trim()).map(({ start, end, text, unsure }) => ({ start, end, text, unsure }));
  try {
    const body = JSON.stringify({ format, video: shown.file.name, lines });
    const name = `${shown.file.name.replace(/\.[^.]*$/, "")}.${format}`;
    save(await (await ask("api/export", { method: "POST", body })).blob(), name);
    unsaved = false;
    const unsure = lines.filter((line) => line.unsure).length;
    say(`Downloaded ${name}${unsure ? `, with ${unsure} still marked [?]` : ""}`);
  } catch (error) {
    say(error.message, "fault");
  }
}

const info = await (await ask("api/info")).json();
const downloads = element("downloads").querySelectorAll("[data-format]");
element("model").textContent = info.model;
element("choose").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  if (target.files.length && mayReplace()) translate(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
};
element("camera").onclick = useCamera;
element("close-camera").onclick = () => {
  closeCamera();
  say("");
  element("camera").focus();
};
element("save-video").onclick = () => save(shown.file, shown.file.name);
for (const button of downloads) button.onclick = () => download(button.dataset.format);

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop" && mayReplace()) translate(event.dataTransfer.files[0]);
  });
}
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
