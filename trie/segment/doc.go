// Package segment splits Chinese and mixed text into words with a word list.
//
// The method is forward longest match. From the left, each token is
//
//   - the longest listed word that starts there, or else
//   - a run of letters and digits outside Chinese, Japanese and Korean, with any
//     marks and format characters (such as a soft hyphen) in it or after it, or else
//   - one character, such as a punctuation mark, or one byte that is not UTF-8.
//
// A character is what a reader sees as one, a grapheme cluster of UAX #29: 👍🏽, 🇨🇳
// and a letter with its accents each stay whole.
//
// A listed word counts only if it does not end inside a run or a character. It may
// hold spaces and punctuation, as "sql server" and "C++" do, and it matches byte for
// byte, so case matters. White space between tokens is dropped; nothing else is.
//
//	list  北京  北京大学生  G20峰会
//	text  北京大学 hosts G20峰会。
//	      北京 | 大 | 学 | hosts | G20峰会 | 。
//
// The list is a trie of characters whose edges share one hash table, at about 16
// bytes for each distinct prefix. A token costs one lookup for each character
// that still continues some listed word, so at worst as many as the longest word
// has.
//
// Longest match uses no frequencies and guesses no unlisted words. That suits a
// search index, where text and queries need only split alike; a statistical
// segmenter is more accurate.
//
// A Segmenter never changes, so any number of goroutines may share one.
package segment
