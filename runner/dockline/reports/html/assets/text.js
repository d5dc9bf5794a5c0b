// How report text is shown: characters that cannot be seen get a badge, and right-to-left text keeps its order.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const QUOTED = /("[^"\\]*(?:\\.[^"\\]*)*")/;
const IDENTIFIER = /(\b[a-z0-9]+(?:[-_/][a-z0-9]+)+)/i;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
// Where an invisible character is ordinary writing. Each ends with that character.
const ORDINARY = [
  /[\n\t]/u,
  /\p{Emoji}\ufe0f/u,
  /[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?\u200d(?=\p{Extended_Pictographic})/u,
  // Joiners shape the letters of Persian and of Indian scripts.
  /(?=[\p{L}\p{M}])[\u0600-\u0dff][\u200c\u200d]/u,
  new RegExp(`(?=[\\p{L}\\p{M}])${RIGHT_TO_LEFT.source}[\\u200e\\u200f]`, "u"),
];
const UNSEEN = new RegExp(`(${INVISIBLE.source}(?<!${ORDINARY.map((each) => each.source).join("|")}))`, "u");

/** Splits text at a pattern that has one group, and draws the matches and what lies between them. */
const splitAt = (text, pattern, drawMatch, drawRest = (rest) => rest) =>
  text.split(pattern).map((part, n) => (n % 2 ? drawMatch(part) : drawRest(part)));

const codePoint = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const escapeControls = (text) => splitAt(text, UNSEEN, (character) => `‹${codePoint(character)}›`).join("");
const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** The direction of most words. Quotations and ids do not count, so a Hebrew sentence may start with an id. */
function directionOf(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = splitAt(text, QUOTED, () => " ")
    .join("")
    .split(/\s+/)
    .filter((word) => RIGHT_TO_LEFT.test(word) || (/\p{L}/u.test(word) && !/[\d_]/.test(word)));
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= (words.length || 1) ? "rtl" : "ltr";
}

/** Lays `content` out in the direction of `text`, so that it cannot change places with its neighbours. */
const isolated = (text, content) =>
  RIGHT_TO_LEFT.test(text) ? h("bdi", { dir: directionOf(text) }, content) : content;

/** Text as strings and elements. */
function partsOf(text) {
  const plain = (part) => splitAt(part, UNSEEN, (character) => h("span.unseen", codePoint(character)));
  text = text.replaceAll("\r\n", "\n");
  if (!RIGHT_TO_LEFT.test(text)) return plain(text);
  const withIds = (part) => splitAt(part, IDENTIFIER, (id) => h("bdi", { dir: "ltr" }, id), plain);
  const quotation = (quoted) => {
    const element = h("bdi", { dir: directionOf(quoted.slice(1, -1)) });
    for (const part of withIds(quoted).flat()) element.append(part);
    return element;
  };
  return splitAt(text, QUOTED, quotation, withIds).flat(2);
}
