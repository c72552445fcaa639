// A video, its translation, and the person's changes to it. Each change goes straight to storage.
import { storage } from "./storage.js";

const MAX_UNDOS = 500;
const editOf = ({ text, unsure, verdict = null }) => ({ text, unsure, verdict });
const isSameEdit = (one, other) => one.text === other?.text && one.unsure === other.unsure;

export class Work {
  id = crypto.randomUUID();
  pieces = []; // Files of one name. A recording grows by one piece after another.
  result = null; // As the server gave it.
  lines = []; // As the person has left them.
  past = [];
  future = [];
  downloaded = []; // The lines at their last download.
  isVideoSaved = false;
  shownAt = 0;
  #run = null; // Changes of one run are undone together.
  #isStored = false;

  // A chosen file is on disk already, so it is stored only once it has a translation.
  static ofFile(file) {
    return Object.assign(new Work(), { name: file.name, pieces: [file], isRecording: false });
  }

  static ofRecording(name) {
    const work = Object.assign(new Work(), { name, isRecording: true });
    work.#beginStoring();
    return work;
  }

  // Any of the parts may be missing, if the storage was full.
  static restored({ id, state, result = null, pieces }) {
    const { edits = [], ...rest } = state ?? { name: pieces[0]?.name ?? "video", isRecording: true };
    const lines = result?.segments.map((segment, number) => ({ ...segment, ...edits[number] })) ?? [];
    const work = Object.assign(new Work(), rest, { id, result, pieces, lines });
    work.#isStored = true;
    return work;
  }

  get file() {
    const { pieces, name } = this;
    return pieces.length === 1 ? pieces[0] : new File(pieces, name, { type: pieces[0]?.type });
  }

  // What exists nowhere else, in words. It is empty if there is nothing.
  get unsaved() {
    const isNew = (line, number) => !isSameEdit(line, this.downloaded[number] ?? this.result.segments[number]);
    const isOnlyCopy = this.isRecording && !this.isVideoSaved && this.pieces.length;
    return [isOnlyCopy && "the recording", this.lines.some(isNew) && "your corrections"].filter(Boolean).join(" and ");
  }

  get edits() {
    return this.lines.map(editOf);
  }

  addPiece(data) {
    this.pieces.push(new File([data], this.name, { type: data.type }));
    this.#storePiece(this.pieces.length - 1);
  }

  setResult(result) {
    Object.assign(this, { result, lines: result.segments.map((segment) => ({ ...segment })) });
    const wasStored = this.#isStored;
    if (wasStored) this.update();
    else this.#beginStoring();
    storage.put("result", [this.id, 0], result);
    if (!wasStored) this.#storePiece(0); // Last, since it is the likeliest not to fit.
  }

  change(number, text, verdict, run = null) {
    const line = this.lines[number];
    const after = { text, unsure: false, verdict };
    if (isSameEdit(line, after)) return;
    if (run && run === this.#run && this.past.at(-1).number === number) this.past.at(-1).after = after;
    else this.past.push({ number, before: editOf(line), after });
    this.#run = run;
    Object.assign(line, after);
    this.update({ past: this.past.slice(-MAX_UNDOS), future: [] });
  }

  endRun() {
    this.#run = null;
  }

  // Both give the number of the line that changed, if one did.
  undo() {
    return this.#apply(this.past, this.future, "before");
  }

  redo() {
    return this.#apply(this.future, this.past, "after");
  }

  update(changes = {}) {
    const { name, isRecording, isVideoSaved, shownAt, edits, past, future, downloaded } = Object.assign(this, changes);
    const state = { name, isRecording, isVideoSaved, shownAt, edits, past, future, downloaded };
    if (this.#isStored) storage.put("state", [this.id, 0], state);
  }

  // Whether the storage has let go of it.
  discard() {
    this.#isStored = false; // A download that ends later must not bring it back.
    return storage.remove(this.id);
  }

  #apply(from, to, side) {
    const edit = from.pop();
    if (!edit) return undefined;
    to.push(edit);
    Object.assign(this.lines[edit.number], edit[side]);
    this.endRun();
    this.update();
    return edit.number;
  }

  #beginStoring() {
    this.#isStored = true;
    storage.hold(this.id);
    this.update();
  }

  #storePiece(number) {
    storage.put("video", [this.id, number], { number, piece: this.pieces[number] });
  }
}
