// Package factors recommends songs from a vector that it learns for each user and each
// song of a [recommend.Model]. It ranks better than the model's own votes, and needs a
// training step now and then.
//
//	           songs           factors
//	        | 5 3 . . |       | x x |       songs
//	users   | 4 . 1 . |   ≈   | x x |  ·  | y y y y |
//	        | . . 2 5 |       | x x |     | y y y y |
//
// The method is alternating least squares for implicit feedback (Hu, Koren and Volinsky,
// 2008; Rendle and others, 2021). It fits x·y to the cube root of each score, to a
// little below 0 for a skip and, with less weight, to 0 for each unheard song. The
// weights and the regularisation follow from the data, so there is nothing to tune. A
// song's value is x·y, plus a small vote from the 50 nearest users.
//
// # Between trainings
//
// A [Recommender] goes on reading its model. It solves for the user's vector at each
// call, so a new score or user counts at once. It solves for a song's vector when the song
// is new, or an eighth of its scores have changed. The rest ages slowly: train again
// when [Recommender.Changed] passes about 0.1. [Recommender.WriteTo] and [Load] carry
// the vectors over a restart.
//
// A deleted user loses their vote at once, is named in no explanation and is left out of
// every later save. Their id is not kept. What they taught about songs with many listeners
// stays until the next training, and so do, in memory only, their vector and a hash of the id.
//
// Outliers, as package recommend defines them, get recommendations but teach nothing.
//
// # Cost
//
// A vector takes 4 bytes for each factor, 512 by default, and a song's a quarter more.
// Training takes time in proportion to ratings × factors + (users + songs) × factors², and
// a recommendation at most to songs × factors, besides the search for the nearest users.
//
// A Recommender is safe for concurrent use.
//
// # Implementation
//
// recommender.go ranks and explains, and follow.go keeps the vectors in step with the model.
// Under recommend/internal, als has the loss, the training and the stored form, linalg the
// solver and its kernels, and fingerprint the hash of an id.
package factors
