// Puts similar functions side by side, which makes the gzipped engine 7% smaller. gzip finds a
// repeat only within 32 KiB, and the linker scatters the instances of each C++ template.

/** The optimiser has put the most called functions first, where their numbers take one byte. */
const KEPT_FIRST = 128;

/** About as many instructions as gzip looks back over. */
const WINDOW = 12_000;

/** A phrase that more functions have says little about any of them. */
const MOST_SHARERS = 40;

/** Its length, and its distinct runs of three instructions. Labels are numbered by chance. */
function describe(text) {
  const lines = text.replace(/\$[BILT]\d+/g, "").split(/\n */);
  const phrases = new Set(lines.slice(3).map((line, i) => lines[i + 1] + lines[i + 2] + line));
  return { text, length: lines.length, phrases, inWindow: 0 };
}

/** Takes next, again and again, the function that has the greatest share of recent phrases. */
function bySimilarity(texts) {
  const functions = texts.map(describe);
  const phrases = new Map();
  for (const each of functions) {
    each.phrases = [...each.phrases].map((key) => {
      if (!phrases.has(key)) phrases.set(key, { sharers: [], recent: 0 });
      phrases.get(key).sharers.push(each);
      return phrases.get(key);
    });
  }
  const count = (moved, change) => {
    for (const phrase of moved.phrases) {
      const wasRecent = phrase.recent > 0;
      phrase.recent += change;
      if (wasRecent === phrase.recent > 0 || phrase.sharers.length > MOST_SHARERS) continue;
      for (const sharer of phrase.sharers) sharer.inWindow += change;
    }
  };
  const likeness = (each) => each.inWindow / (each.length + 15);

  const ordered = [];
  for (let oldest = 0, length = 0; functions.length > 0; ) {
    const next = functions.reduce((best, each) => (likeness(each) > likeness(best) ? each : best));
    functions.splice(functions.indexOf(next), 1);
    ordered.push(next);
    count(next, 1);
    length += next.length;
    while (length > WINDOW && ordered[oldest] !== next) {
      count(ordered[oldest], -1);
      length -= ordered[oldest++].length;
    }
  }
  return ordered.map(({ text }) => text);
}

/** @param {string} module In WebAssembly's text format, with a name for each function. */
export function orderFunctions(module) {
  const fields = module.split(/^(?= {2}\()/m);
  const isFunction = (field) => field.startsWith("  (func");
  const first = fields.findIndex(isFunction) + KEPT_FIRST;
  const end = fields.findLastIndex(isFunction) + 1;
  const ordered = bySimilarity(fields.slice(first, end));
  return [...fields.slice(0, first), ...ordered, ...fields.slice(end)].join("");
}
