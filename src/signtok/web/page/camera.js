// The webcam, without sound. Only the preview is mirrored.
import { Work } from "./work.js";

const PIECE_MS = 250; // A crash loses only the piece that is under way.

export class Camera {
  constructor(preview) {
    this.preview = preview;
  }

  get isOpen() {
    return Boolean(this.preview.srcObject);
  }

  get isRecording() {
    return Boolean(this.recorder);
  }

  async open() {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 960, height: 540 }, audio: false });
    this.close();
    this.preview.srcObject = stream;
  }

  // Gives the recording when it has ended, for whatever reason, or null if it is empty.
  record(maxSeconds) {
    const recorder = new MediaRecorder(this.preview.srcObject, { videoBitsPerSecond: 2e6 });
    const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
    let work = null;
    recorder.ondataavailable = ({ data }) => {
      if (!data.size) return;
      work ??= Work.ofRecording(`recording-${stamp}.${data.type.includes("mp4") ? "mp4" : "webm"}`);
      work.addPiece(data);
    };
    recorder.start(PIECE_MS);
    this.recorder = recorder;
    const timer = setTimeout(() => this.close(), 1000 * (maxSeconds - 1));
    return new Promise((resolve) => {
      recorder.onstop = () => {
        clearTimeout(timer);
        this.recorder = null;
        this.close();
        resolve(work);
      };
    });
  }

  close() {
    this.recorder?.stop();
    this.preview.srcObject?.getTracks().forEach((track) => track.stop());
    this.preview.srcObject = null;
  }
}
