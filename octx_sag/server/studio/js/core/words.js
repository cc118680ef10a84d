// Values as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shortId = (id) => id.slice(-8);
export const shortDigest = (digest) => digest.replace("sha256:", "").slice(0, 12);
export const dotted = (...parts) => parts.filter(Boolean).join(" · ").replaceAll(". · ", " · ");
export const commaList = (text) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

export function when(instant) {
  const date = new Date(instant);
  return isNaN(date) ? instant : date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
