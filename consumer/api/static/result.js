// Shows a verdict, its summary and its shaded sentences.

import { byId, element, row } from "./elements.js";

const UNDECIDED = {
  too_short: ["Too short to judge", "A few words look the same whoever wrote them. Try two or three sentences."],
  uncalibrated: ["Not judged", "This server's profile has no threshold for the text's language and length."],
  unscorable: ["Not judged", "The text cannot be scored. That happens when it has no prose, or mostly repeats itself."],
  quoted_only: ["Not judged", "What reads as generated here is a quotation or code, which says nothing of the post's author."],
};
const EVASION = {
  encoded_letters: "The text has plain letters written as codes, which were decoded.",
  fake_links: "The text has sentences dressed as links, handles or hashtags, which were read as words.",
  invisible_characters: "The text has invisible characters, which were ignored.",
  look_alike_letters: "The text has look-alike letters, which were read as the usual ones.",
  padding: "The text is padded with emoji, symbols or filler, which were left out.",
  repeated_text: "The text repeats itself, and one copy was read.",
  unusual_spacing: "The text has unusual spacing, which was ignored.",
};
const LEVELS = 3;
const NEGLIGIBLE = 0.05; // of full colour

const signed = (number) =>
  number === null ? null : `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(3)}`;

// Returns the verdict in words, for a screen reader.
export function showResult(post, { verdict, parts, sentences }) {
  const [headline, summary] = wordsFor(verdict);
  byId("result").dataset.label = verdict.label;
  byId("headline").textContent = headline;
  byId("summary").textContent = summary;
  byId("notes").replaceChildren(...notesOn(verdict).map((note) => element("li", {}, note)));
  const weighed = verdict.score === null ? [] : sentences.filter((each) => each.effect !== null);
  showShading(post, verdict, weighed);
  showDetails(verdict, parts, weighed);
  byId("result").hidden = false;
  return `${headline}. ${summary}`;
}

function wordsFor({ label, reason, summary, language }) {
  if (label === "machine") return ["Flagged: reads as machine-generated", summary];
  if (label === "human") {
    return ["Not flagged", "It scores within the range of people's posts of its language and length."];
  }
  if (reason === "unsupported_language") {
    return ["Not judged", `The text reads as ${languageName(language)}, which this server does not score.`];
  }
  return UNDECIDED[reason] ?? ["Not judged", `The reason is ${reason}.`];
}

function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return "a language";
  }
}

function notesOn({ truncated, quoted, evasion, reason }) {
  const leftOut = quoted > 0 && reason !== "quoted_only";
  return [
    truncated && "The text is long, so only its beginning was read.",
    leftOut && `${Math.min(Math.ceil(100 * quoted), quoted < 1 ? 99 : 100)}% of the text was left out as quotation or code.`,
    ...evasion.map((kind) => EVASION[kind] ?? `The text has a disguise, ${kind}, which was undone.`),
  ].filter(Boolean);
}

// Full colour is an effect that could carry the score across the threshold. Under any other
// verdict than a flag, no sentence may look like an accusation.
function levelOf(effect, { label, score, threshold }, largest) {
  const share = Math.abs(effect) / (Math.max(largest, Math.abs(score - (threshold ?? score))) || 1);
  const most = label === "machine" ? LEVELS : effect > 0 ? 1 : LEVELS - 1;
  return share < NEGLIGIBLE ? 0 : Math.min(most, Math.max(1, Math.round(LEVELS * share)));
}

function showShading(post, verdict, sentences) {
  const characters = Array.from(post); // spans count code points, and a string counts UTF-16 units
  const slice = (start, end) => characters.slice(start, end).join("");
  const largest = Math.max(...sentences.map((each) => Math.abs(each.effect)));
  const pieces = [];
  let shown = 0;
  for (const { span: [start, end], effect } of sentences) {
    const level = levelOf(effect, verdict, largest);
    const className = `${effect > 0 ? "machine" : "human"} level-${level}`;
    const title = `Without it, the score moves by ${signed(effect)}`;
    pieces.push(slice(shown, start), element("mark", { className, title }, slice(start, end)));
    shown = end;
  }
  byId("shaded").replaceChildren(...pieces, slice(shown));
  byId("shaded").lang = verdict.language ?? "";
  byId("reasons").hidden = verdict.score === null;
  byId("legend").hidden = !sentences.length;

  const outside = sentences.length && slice(0, sentences[0].span[0]) + slice(shown);
  byId("shading-note").textContent = !sentences.length
    ? "The score comes from a single sentence, so there are none to compare."
    : /\p{L}/u.test(outside)
      ? "Only the part of the text that gave the score is shaded."
      : "";
}

function showDetails(verdict, parts, sentences) {
  const limit = verdict.cleared_by_cascade ? "Cleared above" : "Flagged below";
  const facts = {
    Language: verdict.language && languageName(verdict.language),
    Tokens: verdict.tokens,
    Score: signed(verdict.score),
    [limit]: signed(verdict.threshold),
    ...Object.fromEntries(Object.entries(parts).map(([name, share]) => [`Share of ${name}`, signed(share)])),
    Profile: verdict.profile,
  };
  byId("facts").replaceChildren(
    ...Object.entries(facts)
      .filter(([, value]) => value != null)
      .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
  const ranked = [...sentences].sort((first, second) => second.effect - first.effect);
  byId("effects").tBodies[0].replaceChildren(...ranked.map((each) => row(signed(each.effect), each.text)));
  byId("effects").hidden = !ranked.length;
}
