// The webcam, without sound. Only the preview is mirrored.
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

  record(mostSeconds, onFull) {
    const recorder = (this.recorder = new MediaRecorder(this.preview.srcObject, { videoBitsPerSecond: 2e6 }));
    this.recording = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    this.timer = setTimeout(onFull, 1000 * (mostSeconds - 1));
    recorder.start();
  }

  async stop() {
    this.close();
    const data = await this.recording;
    const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
    return new File([data], `recording-${stamp}.${data.type.includes("mp4") ? "mp4" : "webm"}`, { type: data.type });
  }

  close() {
    clearTimeout(this.timer);
    this.recorder?.stop();
    this.preview.srcObject?.getTracks().forEach((track) => track.stop());
    this.recorder = this.preview.srcObject = null;
  }
}
