package main

import (
	"encoding/json"
	"net/http"

	"github.com/suri/suri/embedding"
)

// A prediction is the answer to a request.
type prediction struct {
	Click float32 `json:"click"` // its chance
	Step  int64   `json:"step"`  // of the commit that answered
}

// handler answers GET /predict?user=U&ad=A&site=S.
func handler(reader *embedding.Reader) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /predict", func(w http.ResponseWriter, r *http.Request) {
		var ids []int64
		for _, key := range [tableCount]string{users: "user", ads: "ad", sites: "site"} {
			name := r.URL.Query().Get(key)
			if name == "" {
				http.Error(w, "the query has no "+key+"; it needs user, ad and site", http.StatusBadRequest)
				return
			}
			ids = append(ids, id(name))
		}
		sample := make([]float32, width)
		commit, err := reader.Lookup(r.Context(), sample, embedding.Request{IDs: ids})
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(prediction{predict(sample), commit.Step}) // the client has gone
	})
	return mux
}
