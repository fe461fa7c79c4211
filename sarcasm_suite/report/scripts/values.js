// Reading a column's text as numbers or dates. Each column is read in one way, which all its values decide.
const collator = new Intl.Collator("en", { numeric: true });
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const READABLE_SHARE = 0.8; // of a column's distinct values, so that a stray "n/a" doesn't make it text

const UNIT = /[A-Z]{0,2}\p{Sc}|^[A-Z]{3}\s|\s[A-Z]{3}$|[%\s'’]/gu;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)(?=$|[T\s,])|$)/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?=$|[\s,])/;
const DAY_AND_NAME = /^(?:[a-z]+,? )?(\d\d?)(?:st|nd|rd|th)?[- ]([a-z]{3})[a-z]*\.?[-, ]+(\d{4}|\d\d)\b/i;
const NAME_AND_DAY = /^(?:[a-z]+,? )?([a-z]{3})[a-z]*\.? (\d\d?)(?:st|nd|rd|th)?,? (?:[\d:]+ \S+ )?(\d{4})\b/i;
const CLOCK = /(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)?\s*([ap]m)?/i;

function numberReader(values) {
  const bare = (text) => text.replace(UNIT, "").replace("−", "-").replace(/^\((.*)\)$/, "-$1");
  const ends = (pattern) => values.some((text) => pattern.test(bare(text)));
  const hasDecimalComma = ends(/\d,\d\d?$/) && !ends(/\.\d\d?$/);
  const read = (text) => {
    const digits = hasDecimalComma ? bare(text).replaceAll(".", "").replace(",", ".") : bare(text).replaceAll(",", "");
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : NaN;
  };
  return { kind: "number", read };
}

// A date is read as it is written, whatever its time zone, and given in milliseconds.
function dateReader(values) {
  const numeric = values.map((text) => YEAR_LAST.exec(text)).filter(Boolean);
  const [firstIsDay, secondIsDay] = [1, 3].map((part) => numeric.some((found) => found[part] > 12));
  const dayFirst = firstIsDay || (!secondIsDay && numeric[0]?.[2] === ".");
  const monthOf = (name) => MONTHS.indexOf(name.toLowerCase()) + 1;

  function yearMonthDay(text) {
    let found;
    if ((found = YEAR_FIRST.exec(text)) && (found[3] || text.includes("-"))) return [found[1], found[2], found[3] ?? 1];
    if ((found = YEAR_LAST.exec(text))) return dayFirst ? [found[4], found[3], found[1]] : [found[4], found[1], found[3]];
    if ((found = DAY_AND_NAME.exec(text))) return [found[3], monthOf(found[2]), found[1]];
    if ((found = NAME_AND_DAY.exec(text))) return [found[3], monthOf(found[1]), found[2]];
    return [];
  }

  function read(text) {
    const [year, month, day] = yearMonthDay(text).map(Number);
    if (!(month >= 1 && month <= 12 && day >= 1 && day <= 31)) return NaN;
    const [, hour = 0, minute = 0, second = 0, half] = CLOCK.exec(text) ?? [];
    const fullHour = half ? (hour % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : hour;
    return Date.UTC(year < 69 ? 2000 + year : year, month - 1, day, fullHour, minute, second);
  }

  const isGuess = numeric.length > 0 && !firstIsDay && !secondIsDay;
  return { kind: "date", read, guess: isGuess && (dayFirst ? "day, month, year" : "month, day, year") };
}

// The kind of a column's distinct values, and `numbers`, which has each one that could be read.
function readValues(values) {
  for (const makeReader of [dateReader, numberReader]) {
    const { read, ...reader } = makeReader(values);
    const numbers = new Map(values.map((text) => [text, read(text)]).filter(([, number]) => !Number.isNaN(number)));
    const unread = values.length - numbers.size;
    if (numbers.size >= READABLE_SHARE * values.length || (unread === 1 && numbers.size > 1)) return { ...reader, numbers };
  }
  return { kind: "text" };
}

// Text as it is searched: without case, accents and apostrophes.
function folded(text) {
  return text.normalize("NFKD").replace(/[\p{M}'’‘ʼ`]/gu, "").toLowerCase();
}
