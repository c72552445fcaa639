export const element = (id) => document.getElementById(id);

export function make(tag, properties = {}, style = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  return made;
}

export function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// kind: "", "working" or "fault".
export function say(message, kind = "") {
  Object.assign(element("status"), { textContent: message, className: kind });
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const confidenceText = (confidence) => `${Math.min(99, Math.round(100 * confidence))}%`;
