// A carrier's files travel in URL-safe Base64.

export const mainPath = ({ kind, name }) => ({ skill: "SKILL.md", prompt: `${name}.md` })[kind];

export function textOf(file) {
  const binary = atob(file.data.replaceAll("-", "+").replaceAll("_", "/"));
  return new TextDecoder().decode(Uint8Array.from(binary, (letter) => letter.charCodeAt(0)));
}

export function withText(file, text) {
  const binary = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
  return { ...file, data: btoa(binary).replaceAll("+", "-").replaceAll("/", "_") };
}
