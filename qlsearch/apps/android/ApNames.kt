package qlsearch

import java.text.Normalizer

private val MAC = Regex(
    """(?:[0-9a-f]{1,2}[-:_. ]){5}[0-9a-f]{1,2}|(?:[0-9a-f]{4}[-.]){2}[0-9a-f]{4}|[0-9a-f]{12}""",
    RegexOption.IGNORE_CASE,
)
private val INVISIBLE = Regex("""\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]""")
private val SPACES = Regex("""[\t-\r \u1680\u2028\u2029]+""") // spelt out, as \s differs between Android and the JVM

/** Equal for two spellings of one AP, however a file or a phone writes it. */
internal fun featureKey(text: String): String {
    val visible = Normalizer.normalize(text, Normalizer.Form.NFKC).replace(INVISIBLE, "")
    val name = visible.replace('\u2212', '-').replace(SPACES, " ").trim(' ')
    if (!MAC.matches(name)) return caseFolded(name)
    val digits = name.lowercase().split('-', ':', '_', '.', ' ').joinToString("") { it.padStart(2, '0') }
    return digits.chunked(2).joinToString(":")
}

/** A trip through upper case folds as Unicode does, except that it would give the dotless i a dot. */
private fun caseFolded(text: String) =
    text.split('\u0131').joinToString("\u0131") { it.lowercase().uppercase().lowercase() }
