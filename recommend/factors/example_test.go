package factors_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/factors"
)

func Example() {
	m := new(recommend.Model[string, string])
	love := func(user string, songs ...string) {
		for _, song := range songs {
			if _, err := m.Rate(user, song, recommend.Loved); err != nil {
				log.Fatal(err)
			}
		}
	}
	love("u1", "waltz", "tango")
	love("u2", "waltz", "tango")
	love("u3", "march", "polka")

	r, err := factors.Train(context.Background(), m, factors.Config{})
	if err != nil {
		log.Fatal(err)
	}

	// Saved vectors spare the next process the training.
	var file bytes.Buffer
	if _, err := r.WriteTo(&file); err != nil {
		log.Fatal(err)
	}
	r, err = factors.Load(m, &file)
	if err != nil {
		log.Fatal(err)
	}

	love("newcomer", "waltz") // counts at once
	for _, pick := range r.Recommend("newcomer", 10, nil) {
		_, songs := r.Explain("newcomer", pick.Song)
		fmt.Printf("%s, as you %s %s\n", pick.Song, songs[0].Score, songs[0].ID)
	}
	fmt.Println("time to train again:", r.Changed() > 0.1)
	// Output:
	// tango, as you loved waltz
	// time to train again: true
}
