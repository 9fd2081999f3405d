package ratings

import (
	"slices"
	"strings"
	"unicode"
)

// A role is what a column means.
type role int

const (
	user role = iota
	item
	rating
	roles // how many there are
)

func (r role) String() string { return [...]string{"user", "item", "rating"}[r] }

// knownNames lists the headings of each role, folded, in falling order of trust.
var knownNames = [roles][][]string{
	user: {
		{"userid", "uid", "customerid", "custid", "reviewerid", "memberid", "visitorid", "useridx"},
		{"user", "users"},
		{"customer", "reviewer", "member", "visitor", "username"},
	},
	item: {
		{"itemid", "iid", "movieid", "productid", "bookid", "filmid", "songid", "trackid", "gameid",
			"animeid", "businessid", "articleid", "jokeid", "recipeid", "itemidx", "asin", "isbn", "sku"},
		{"item", "items"},
		{"movie", "product", "book", "film", "song", "track", "game", "article"},
	},
	rating: {
		{"rating", "ratings"},
		{"score", "stars", "overall", "starrating", "bookrating", "userrating", "movierating", "rate"},
	},
}

// notRatings are the headings of numeric columns that often stand beside ids.
var notRatings = []string{"timestamp", "time", "ts", "date", "year", "price", "age", "id", "index"}

// fold makes "User ID", "user_id" and "userId" the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// columnsNamed returns the columns of header that have one of the folded names.
func columnsNamed(header []string, names ...string) []int {
	var found []int
	for i, heading := range header {
		if slices.Contains(names, fold(heading)) {
			found = append(found, i)
		}
	}
	return found
}

// columnsFor returns the columns of header with the most trusted names for r.
func columnsFor(header []string, r role) []int {
	for _, names := range knownNames[r] {
		if found := columnsNamed(header, names...); found != nil {
			return found
		}
	}
	return nil
}
