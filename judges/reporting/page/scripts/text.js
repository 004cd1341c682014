// A search ignores case and accents.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" };
// Accents, and the vowel points of Hebrew and Arabic. The marks of later scripts, such as Devanagari, are letters.
const OPTIONAL_MARK = /(?=\p{Mn})[\u0300-\u06ff]/gu;

function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(OPTIONAL_MARK, "").replace(/\s+/g, " ");
  return bare.replace(/[ßæœøłđıς’]/g, (letter) => PLAIN_LETTERS[letter]);
}

// A search's folded words. What stands in quotation marks is one of them, even before the closing mark is typed.
function searchTerms(query) {
  const parts = fold(query).split(/["“”„]/);
  return parts.flatMap((part, n) => n % 2 ? part.trim() : part.split(" ")).filter(Boolean);
}

// Where the folded words are among these characters, as spans with a start and an end.
function matchesIn(characters, words) {
  if (!words.length) return [];
  const parts = characters.map(fold).map((part, n, all) => part === " " && all[n - 1] === " " ? "" : part);
  const origins = parts.flatMap((part, place) => Array(part.length).fill(place));
  const folded = parts.join("");
  const found = [];
  for (const word of words) {
    for (let at = folded.indexOf(word); at >= 0; at = folded.indexOf(word, at + word.length)) {
      const last = at + word.length - 1;
      found.push({ start: origins[at], end: Math.max(origins[last] + 1, origins[last + 1] ?? characters.length) });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

function underlined(content, look) {
  return element("span", `error ${["gravest", "lesser", "slight"][look]}`, content);
}

// Nodes for a text, with the search's matches highlighted and the spans in `marks` underlined.
function marked(text, words, marks = []) {
  const characters = Array.from(text);
  const matches = matchesIn(characters, words);
  const edges = new Set([0, characters.length, ...[...matches, ...marks].flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].filter((edge) => edge <= characters.length).sort((a, b) => a - b);
  return cuts.slice(1).map((end, n) => {
    const covers = (span) => span.start < end && cuts[n] < span.end;
    const piece = characters.slice(cuts[n], end).join("");
    const node = matches.some(covers) ? element("mark", "", piece) : piece;
    const errors = marks.filter(covers);
    if (!errors.length) return node;
    const error = underlined(node, Math.min(...errors.map((mark) => mark.look)));
    error.title = errors.map((mark) => mark.what).join("; ");
    return error;
  });
}

// The stretch of a text that begins shortly before its first match.
function excerpt(text, words) {
  const characters = Array.from(text);
  const first = matchesIn(characters, words)[0]?.start ?? 0;
  const start = Math.max(first - 20, 0);
  return marked((start ? "…" : "") + characters.slice(start, start + 240).join(""), words);
}
