// Package redisint is how Redis stores a string that spells an integer: which
// strings count, and the little-endian bytes that stand for them. Ziplists,
// listpacks, intsets and DUMP payloads all follow these rules.
package redisint

import "math"

// MaxDigits is the length of the longest int64 in decimal.
const MaxDigits = len("-9223372036854775808")

// Parse accepts exactly the strings that strconv.FormatInt writes in base 10, so
// that nothing is lost by keeping the number alone: not "007", "+1" or "-0".
func Parse(s string) (int64, bool) {
	digits, limit := s, uint64(math.MaxInt64)
	if len(s) > 1 && s[0] == '-' {
		digits, limit = s[1:], limit+1
	}
	// Nineteen digits cannot overflow a uint64. Only zero itself starts with 0.
	if len(digits) == 0 || len(digits) > 19 || digits[0] < '1' || digits[0] > '9' {
		return 0, s == "0"
	}
	var v uint64
	for i := range len(digits) {
		digit := digits[i] - '0' // a lower byte wraps around
		if digit > 9 {
			return 0, false
		}
		v = v*10 + uint64(digit)
	}
	if v > limit {
		return 0, false
	}
	if len(digits) < len(s) {
		v = -v
	}
	return int64(v), true
}

// Width returns the fewest bytes that hold v among 1, 2, 3, 4 and 8.
func Width(v int64) int {
	magnitude := v ^ v>>63 // -v-1 if v is negative: -128 fits where 127 does
	switch {
	case magnitude < 1<<7:
		return 1
	case magnitude < 1<<15:
		return 2
	case magnitude < 1<<23:
		return 3
	case magnitude < 1<<31:
		return 4
	}
	return 8
}

// Append appends the low width bytes of v, little-endian.
func Append(dst []byte, v int64, width int) []byte {
	for range width {
		dst = append(dst, byte(v))
		v >>= 8
	}
	return dst
}

// Decode reads one to eight bytes as a little-endian signed integer.
func Decode(b []byte) int64 {
	v := int64(int8(b[len(b)-1])) // the last byte carries the sign
	for i := len(b) - 2; i >= 0; i-- {
		v = v<<8 | int64(b[i])
	}
	return v
}
