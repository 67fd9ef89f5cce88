package quicklist_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/marrow/marrow/ziplist/quicklist"
)

// The three pages that a visitor saw last, newest first and each once.
func Example() {
	var recent quicklist.List
	for _, page := range []string{"/", "/tea", "/cart", "/tea", "/pay"} {
		recent.Remove(page, 1)
		recent.PushFront(page)
		recent.Trim(0, 3)
	}
	for i, page := range recent.All() {
		fmt.Println(i, page)
	}
	// Output:
	// 0 /pay
	// 1 /tea
	// 2 /cart
}

// The payload is what RESTORE takes and DUMP gives.
func ExampleList_MarshalBinary() {
	var jobs, loaded quicklist.List
	jobs.PushBack("resize")
	jobs.PushBack("upload")
	payload, err := jobs.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	if err := loaded.UnmarshalBinary(payload); err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.PopFront())
	// Output: resize true
}

// DeleteFunc filters a list in one pass.
func ExampleList_DeleteFunc() {
	var jobs quicklist.List
	for _, job := range []string{"ann:resize", "bo:upload", "ann:upload"} {
		jobs.PushBack(job)
	}
	dropped := jobs.DeleteFunc(func(job string) bool { return strings.HasPrefix(job, "ann:") })
	fmt.Println(dropped, "dropped,", jobs.Len(), "left")
	// Output: 2 dropped, 1 left
}
