// Elements and text. Data only ever becomes a text node, inside a box that it cannot reorder its way out of.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

export const fill = (target, ...children) => target.replaceChildren(...children.flat(Infinity).filter(Boolean));

// Its content is made when it is first opened.
export function folded(title, makeContent) {
  const details = element("details", {}, element("summary", {}, title));
  details.addEventListener("toggle", async () => details.append(element("div", {}, await makeContent())), { once: true });
  return details;
}

const scripts = (names) => `[${names.split(" ").map((name) => `\\p{scx=${name}}`).join("")}]`;
const JOINING = `[${scripts("Arab Syrc Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Khmr Mymr")}&&[\\p{L}\\p{M}]]`;
const RIGHT_TO_LEFT = new RegExp(`[${scripts("Arab Hebr Syrc Thaa Nkoo")}&&\\p{L}]`, "v");
const EAST_ASIAN = new RegExp(`[${scripts("Hani Hira Kana Hang")}&&\\p{L}]`, "v");

// Unseen characters that spell something: those inside an emoji, or after a letter whose shape they choose.
const SPELLING = [
  "(?=\\p{Emoji}[\\p{Emoji_Modifier}\\u200D\\uFE0F\\u{E0067}])\\p{RGI_Emoji}(?:(?<!\\uFE0F)\\uFE0F)?",
  "\\p{Extended_Pictographic}[\\uFE0E\\uFE0F]",
  `${JOINING}[\\u200C\\u200D]`,
  "\\p{sc=Hani}[\\uFE00-\\uFE02\\u{E0100}-\\u{E011F}]",
];
const UNSEEN = "[\\p{C}\\p{Zl}\\p{Zp}\\p{Default_Ignorable_Code_Point}\\u2800[\\p{Zs}--[ ]]]";
let notable = null; // made on first use, since the list of emoji is slow to compile

// The further ones that this text has a use for. Overrides and embeddings are never among them.
function layoutCharacters(text) {
  return [
    EAST_ASIAN.test(text) ? "\u3000" : "",
    RIGHT_TO_LEFT.test(text) ? "\u200E\u200F\u061C" : "",
    text.includes("\n") ? "\t" : "",
  ].join("");
}

function spelledOut(character) {
  if (character === "\n") return element("span", { class: "break" }, "\n");
  if ("\u00A0\u202F".includes(character)) return element("span", { class: "no-break", title: "no-break space" }, character);
  const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return element("span", { class: "escape", dir: "ltr" }, `U+${code}`);
}

// Text as its writer saw it, with every other control, direction and invisible character shown for what it is.
// `whole` is the text of which this is a part.
export function pieces(text, whole = text) {
  if (/^[ -~]*$/.test(text)) return [text];
  notable ??= new RegExp(`${SPELLING.join("|")}|(${UNSEEN})`, "gv");
  const made = [];
  let kept = null;
  let from = 0;
  for (const { 1: unseen, index } of text.matchAll(notable)) {
    if (!unseen || (kept ??= layoutCharacters(whole)).includes(unseen)) continue;
    made.push(text.slice(from, index), spelledOut(unseen));
    from = index + unseen.length;
  }
  return [...made, text.slice(from)];
}

// Data inside a line, in its own direction.
export const data = (text) => element("bdi", { class: "data" }, pieces(String(text)));
// A sentence of the runtime's, which may quote data.
export const sentence = (text) => element("span", { class: "data", dir: "ltr" }, pieces(text));

export function duration(milliseconds) {
  const minutes = Math.round(milliseconds / 60000);
  if (minutes < 1) return "under a minute";
  if (minutes < 120) return `${minutes} min`;
  return minutes < 2880 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

export const ago = (time) => `${duration(Date.now() - time)} ago`;
export const clock = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const moment = (time) => element("time", { datetime: new Date(time).toISOString() }, clock(time));
