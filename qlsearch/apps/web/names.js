// One spelling for each AP, however a file or a phone writes it.

const MAC = /^(?:(?:[0-9a-f]{1,2}[-:_. ]){5}[0-9a-f]{1,2}|(?:[0-9a-f]{4}[-.]){2}[0-9a-f]{4}|[0-9a-f]{12})$/i;
const INVISIBLE = /\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;

/** Equal for two spellings of one AP. */
export function featureKey(text) {
  const name = text.normalize("NFKC").replace(INVISIBLE, "").replaceAll("\u2212", "-").trim().replace(/\s+/g, " ");
  if (!MAC.test(name)) return caseFolded(name);
  const digits = name.toLowerCase().split(/[-:_. ]/).map((part) => part.padStart(2, "0")).join("");
  return digits.match(/../g).join(":");
}

/** A trip through upper case folds as Unicode does, except that it would give the dotless i a dot. */
function caseFolded(text) {
  return text.replace(/[^\u0131]+/g, (run) => run.toLowerCase().toUpperCase().toLowerCase());
}
