package words

import "strings"

// fillers make a question of a query, and say nothing of its subject. Words that
// change what is asked for, such as "not" and "without", are none of them.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a an the this that these those there some any
		i me my we us our you your it its they them their
		how what when where which who why
		am is are was were be been being do does did has have had
		can could should would will shall may might must
		about as at by for from in into of on to with and or but if so than then please
		的 了 吗 呢 如何 怎么 怎样 怎么样 什么 为什么 请问`) {
		set[word] = true
	}
	return set
}()

// IsFiller reports whether a word, in lower case, is a filler.
func IsFiller(word string) bool { return fillers[word] }
