// Package trie is a radix tree: a sorted map from strings to values that also
// answers questions about prefixes, such as which route covers a path or which
// words complete a query, and finds the keys that are a typing error away from
// a word. A key is any sequence of bytes.
//
// A node stands only where a key ends or where keys part ways. The children of
// a node lie side by side in one array, and the node holds the byte that leads
// to each, so a step down the tree reads one node and nothing else.
//
//	{"tea", "team", "toy"}     "t"  [e o]
//	                                 | |
//	                     | "tea"* [m] | "toy"* |      * holds a value
//	                               |
//	                         | "team"* |
//
// As in Morrison's PATRICIA (1968), a lookup examines only the bytes at which
// the tree branches, and compares the whole key once at the end. Get, Set,
// Delete and LongestPrefix take time in proportion to the length of the key at
// most, however many keys there are. A walk takes constant time for each key,
// and nothing recurses, so neither long keys nor deep nesting need care.
//
// Like the built-in map, the tree keeps the strings that it is given and does
// not copy their bytes. There are at most two nodes for each key, and deleting
// a key gives back its nodes and its string.
//
// For exact lookups alone a hash table is faster, and for ranks use a skiplist.
// The packages below this one match URL rules (acl), find many patterns in a
// text (ahocorasick) and split text into words (segment).
//
// Any number of goroutines may read a Tree at once. A write needs the caller's
// lock.
package trie
