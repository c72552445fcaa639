// Which video is shown, translated or set aside. Text enters the page only as textContent.
import { Camera } from "./camera.js";
import { counted, element, say } from "./dom.js";
import { download, saveVideo } from "./downloads.js";
import { Lines } from "./lines.js";
import { Player } from "./player.js";
import { info, translationOf } from "./server.js";
import { showStoredVideos, showStorageNote, summaryOf } from "./stored_videos.js";
import { storage } from "./storage.js";
import { Work } from "./work.js";

const DEBOUNCE_MS = 600; // So soon after Start or Stop, a press of the same button is an accident.

const player = new Player();
const lines = new Lines(player);
const camera = new Camera(element("preview"));
const downloads = element("downloads").querySelectorAll("[data-format]");
const works = new Set(); // All that this tab holds.
let shown = null;
let translating = null; // The work, and the controller that cancels its request.
let cameraDisabledUntil = 0;
let isRecordingCancelled = false;

function render() {
  const view = camera.isOpen ? "webcam" : shown ? "result" : "welcome";
  for (const name of ["welcome", "webcam", "result"]) element(name).hidden = name !== view;
  element("close-camera").hidden = !camera.isOpen;
  element("cancel").hidden = !translating;
  element("camera").textContent = camera.isRecording ? "Stop and translate" : camera.isOpen ? "Start recording" : "Use the webcam";
  element("camera").className = camera.isRecording ? "recording" : "";
  // A chosen file is listed only once there is something to do with it.
  const isAside = (work) => work !== shown && (work.isRecording || work !== translating?.work);
  showStoredVideos(camera.isOpen ? [] : [...works].filter(isAside), translating?.work, { open: show, again: translateAgain, save: saveVideo, discard });
}

function show(work) {
  shown = work;
  work.update({ shownAt: Date.now() });
  element("save-video").hidden = !(work.isRecording && work.pieces.length);
  element("download-note").textContent = "";
  element("result-warning").textContent = work.result.warning ?? "";
  for (const button of downloads) button.disabled = !work.lines.length;
  render();
  const unplayable = work.pieces.length ? "This browser cannot play the video" : "The browser had no room for the video";
  player.open(work.file, { ...work.result, segments: work.lines }, () => say(`${unplayable}, so only its skeleton is shown.`));
  lines.show(work);
  if (work.lines.length) say(`${work.name}: ${summaryOf(work)}`);
  else say("No signing was found. Keep the hands in the picture, in good light.", "fault");
  element("play").focus();
}

// A translation has arrived. Whatever the answer to the question, nothing that exists only here is deleted.
function offer(work) {
  const old = shown;
  const question = () =>
    `${work.name} is translated. Show it in place of ${old.name}?\n\n` +
    `You have not downloaded ${old.unsaved}. The video that is not shown stays under "Set aside".`;
  if (camera.isOpen || camera.isRecording || (old?.unsaved && !confirm(question()))) {
    render();
    return say(`${camera.isRecording ? "Recording. " : ""}${work.name} is translated, and set aside.`, camera.isRecording ? "working" : "");
  }
  if (old && !old.unsaved) remove(old);
  show(work);
}

async function translate(work) {
  translating?.controller.abort(); // Its video is set aside.
  const controller = new AbortController();
  translating = { work, controller };
  works.add(work);
  render();
  say(`${camera.isRecording ? "Recording, and translating" : "Translating"} ${work.name}`, "working");
  let result;
  try {
    result = await translationOf(work.file, controller.signal, () => say("The server is busy. Waiting for a turn", "working"));
  } catch (error) {
    if (!controller.signal.aborted) abortTranslation(error.message, "fault");
    return;
  }
  if (controller.signal.aborted) return;
  translating = null;
  work.setResult(result);
  offer(work);
}

function translateAgain(work) {
  translate(work);
  element("cancel").focus(); // The button that was pressed is gone.
}

function abortTranslation(message, kind) {
  const { work, controller } = translating;
  controller.abort();
  translating = null;
  if (!work.isRecording) remove(work);
  render();
  say(work.isRecording ? `${message} The recording is set aside.` : message, kind);
}

function remove(work) {
  works.delete(work);
  return work.discard();
}

async function discard(work) {
  if (work.unsaved && !confirm(`Discard ${work.name} for good? You have not downloaded ${work.unsaved}.`)) return;
  if (work === shown) {
    shown = null;
    player.close();
    lines.show(null);
  }
  const removal = remove(work);
  render();
  element("choose").focus();
  if ((await removal) || !storage.isAvailable) say(`Discarded ${work.name}`);
  else say(`The browser could not delete ${work.name}. Clear this site's data in its settings.`, "fault");
}

function takeFile(file) {
  if (!file) return;
  if (!camera.isRecording) camera.close();
  translate(Work.ofFile(file));
}

async function openCamera() {
  cameraDisabledUntil = Infinity;
  try {
    await camera.open();
    player.pause();
    render();
    say("Put your head, shoulders and hands in the picture.");
  } catch (error) {
    say(`The webcam cannot be used (${error.message}). Allow it in the browser, or choose a video.`, "fault");
  }
  cameraDisabledUntil = 0;
}

async function record() {
  const recording = camera.record(info.max_seconds);
  isRecordingCancelled = false;
  render();
  say("Recording", "working");
  const work = await recording;
  if (work && !isRecordingCancelled) return translate(work);
  if (work) works.add(work);
  render();
  say(work ? "The recording is set aside." : "Nothing was recorded.");
}

async function restore() {
  const { found, elsewhere } = await storage.load();
  const restored = found.map(Work.restored);
  for (const work of restored) work.result || work.pieces.length ? works.add(work) : work.discard();
  const last = restored.filter((work) => work.result).sort((one, other) => one.shownAt - other.shownAt).at(-1);
  if (last && !shown && !camera.isOpen && !translating) show(last);
  else render();
  element("elsewhere").textContent = elsewhere ? `Another tab of this page holds ${counted(elsewhere, "video")}. Close it and reload this one to work here.` : "";
}

element("model").textContent = info.model;
element("choose").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  takeFile(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
};
element("camera").onclick = ({ timeStamp }) => {
  if (timeStamp < cameraDisabledUntil) return;
  if (!camera.isOpen && !camera.isRecording) return openCamera();
  cameraDisabledUntil = timeStamp + DEBOUNCE_MS;
  if (camera.isRecording) camera.close();
  else record().catch((error) => say(`The webcam cannot record (${error.message}).`, "fault"));
};
element("close-camera").onclick = () => {
  isRecordingCancelled = true;
  cameraDisabledUntil = 0;
  camera.close();
  render();
  say(translating ? `Translating ${translating.work.name}` : "", translating ? "working" : "");
  element("camera").focus();
};
element("cancel").onclick = () => {
  abortTranslation("The translation was cancelled.");
  element("choose").focus();
};
element("save-video").onclick = () => saveVideo(shown);
element("discard").onclick = () => discard(shown);
for (const button of downloads) button.onclick = () => download(shown, button.dataset.format);

// The second click of a double click would press whatever the first has put under the pointer.
const isSecondClick = ({ detail, target }) => detail > 1 && target.closest("button:not(#undo, #redo, #play)");
addEventListener("click", (event) => isSecondClick(event) && event.stopPropagation(), { capture: true });

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") takeFile(event.dataTransfer.files[0]);
  });
}
addEventListener("beforeunload", (event) => {
  if (camera.isRecording || [...works].some((work) => work.unsaved && !storage.isWritten(work.id))) event.preventDefault();
});

storage.onChange = showStorageNote;
showStorageNote();
await restore();
