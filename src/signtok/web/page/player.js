// The video, with its subtitle, skeleton and word timeline.
import { clock, confidenceText, element, make } from "./dom.js";

// Blue and orange stay apart for colour-blind eyes.
const COLOURS = { body: "#e0e0e0", left_hand: "#56b4e9", right_hand: "#ff8200" };
const CANVAS_SIDE = 1200;
const percent = (share) => `${100 * Math.min(1, Math.max(0, share))}%`;

export class Player {
  onLine = () => {}; // Is told which line is the current one.

  constructor() {
    this.video = element("video");
    element("play").onclick = () => (this.video.paused ? this.play(Infinity) : this.pause());
    element("seek").oninput = ({ target }) => this.seek(target.valueAsNumber);
    element("show-skeleton").onchange = ({ target }) => (element("skeleton").hidden = !target.checked);
    this.video.onplay = this.video.onpause = () => {
      element("play").textContent = this.video.paused ? "Play" : "Pause";
      if (!this.video.paused) this.follow();
    };
  }

  open(file, result, onUnplayable) {
    this.close();
    this.video.src = URL.createObjectURL(file);
    element("play").disabled = false;
    element("play").textContent = "Play";
    this.video.onerror = () => {
      element("play").disabled = true;
      onUnplayable();
    };
    this.result = result;
    this.current = null;
    this.scale = CANVAS_SIDE / Math.max(result.width, result.height);
    Object.assign(element("skeleton"), { width: result.width * this.scale, height: result.height * this.scale });
    Object.assign(element("seek"), { max: result.seconds, step: 1 / result.skeleton.fps });
    element("sources").hidden = !result.segments.length;
    element("words").style.setProperty("--rows", Math.max(0, ...result.segments.map(({ words }) => words.length)));
    this.seek(result.segments[0]?.start ?? 0);
  }

  close() {
    this.pause();
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
  }

  play(until) {
    this.until = until;
    this.video.play().catch(() => {}); // A pause may overtake it, and onerror reports the rest.
  }

  pause() {
    this.video.pause();
  }

  playLine(line) {
    this.seek(line.start);
    this.play(line.end);
  }

  visit(line) {
    if (line !== this.current) this.seek(line.start);
  }

  seek(time) {
    this.time = this.video.currentTime = time;
    this.draw();
  }

  follow() {
    if (this.video.paused) return;
    this.time = this.video.currentTime;
    if (this.time >= this.until) {
      this.pause();
      return this.seek(this.until - 0.5 / this.result.skeleton.fps);
    }
    this.draw();
    requestAnimationFrame(() => this.follow());
  }

  // After a line's text or doubt has changed.
  refresh() {
    const { segments, seconds } = this.result;
    element("segments").replaceChildren(
      ...segments.map(({ start, end, unsure }) =>
        make("span", { className: unsure ? "unsure" : "" }, { left: percent(start / seconds), width: percent((end - start) / seconds) }),
      ),
    );
    this.current = null;
    this.draw();
  }

  draw() {
    const { segments, seconds } = this.result;
    // The timeline stays on a line until the next one begins.
    const line = segments.findLast(({ start }) => start <= this.time + 1e-3) ?? segments[0];
    const isOn = line?.text.trim() && line.start <= this.time + 1e-3 && this.time <= line.end;
    element("subtitle").textContent = isOn ? `${line.unsure ? "[?] " : ""}${line.text}` : "";
    element("subtitle").className = line?.unsure ? "unsure" : "";
    element("seek").value = this.time;
    element("seek").ariaValueText = clock(this.time);
    element("time").textContent = `${clock(this.time)} / ${clock(seconds)}`;
    this.drawSkeleton();
    if (line && line !== this.current) this.showWords(line);
    if (line) element("words").style.setProperty("--now", percent((this.time - line.start) / (line.end - line.start)));
  }

  drawSkeleton() {
    const { fps, limbs, frames } = this.result.skeleton;
    const frame = frames[Math.min(Math.floor(this.time * fps + 0.01), frames.length - 1)];
    const context = element("skeleton").getContext("2d");
    context.reset();
    context.scale(this.scale, this.scale);
    Object.assign(context, { lineWidth: 7 / this.scale, lineCap: "round" });
    for (const [part, points] of Object.entries(frame)) {
      context.beginPath();
      for (const [from, to] of limbs[part]) {
        if (!points?.[from] || !points[to]) continue;
        context.moveTo(...points[from]);
        context.lineTo(...points[to]);
      }
      context.strokeStyle = COLOURS[part];
      context.stroke();
    }
  }

  showWords(line) {
    this.current = line;
    const timeAt = (share) => line.start + share * (line.end - line.start);
    const rows = line.words.flatMap(({ text, confidence, weights }) => {
      const peak = timeAt((weights.indexOf(Math.max(...weights)) + 0.5) / weights.length);
      const word = make("button", { textContent: text, title: `Confidence ${confidenceText(confidence)}. Go to ${clock(peak)}`, onclick: () => this.seek(peak) });
      const heat = make("div", { className: "heat", ariaHidden: "true" });
      heat.append(...weights.map((opacity) => make("span", {}, { opacity })));
      heat.onclick = ({ clientX }) => this.seek(timeAt((clientX - heat.getBoundingClientRect().left) / heat.clientWidth));
      return [word, heat];
    });
    element("words").replaceChildren(...rows);
    this.onLine(line);
  }
}
