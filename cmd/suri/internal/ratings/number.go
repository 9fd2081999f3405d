package ratings

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parseNumber reads a decimal number with a point or a comma. It refuses the
// other things that [strconv.ParseFloat] takes, such as "NaN" and "0x1p2".
func parseNumber(text string) (float64, bool) {
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && strings.IndexByte("+-.,eE", c) < 0 {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func isNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

// isMissing reports whether text is how some program writes "no value".
func isMissing(text string) bool {
	switch strings.ToLower(text) {
	case "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", `\n`, "?", "-", "inf", "-inf":
		return true
	}
	return false
}

var thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)

// mayBeThousands reports whether text, like 1,234, is a number a thousand times
// larger to half of the world.
func mayBeThousands(text string) bool {
	n := len(text)
	return n > 4 && (text[n-4] == '.' || text[n-4] == ',') && thousands.MatchString(text)
}

// A decimalMark is the character that a file's fractions use: "." or ",".
type decimalMark string

// findDecimalMark goes by the first value that leaves no doubt. Failing that it
// assumes a comma beside semicolons, unless every value has three places after a point.
func findDecimalMark(values []string, sep separator) (mark decimalMark, sure bool) {
	for _, text := range values {
		if i := strings.IndexAny(text, ".,"); i >= 0 && isNumber(text) && !mayBeThousands(text) {
			return decimalMark(text[i : i+1]), true
		}
	}
	lacksPoint := func(text string) bool { return !strings.Contains(text, ".") }
	if sep == ";" && slices.ContainsFunc(values, lacksPoint) {
		return ",", false
	}
	return ".", false
}

func (mark decimalMark) parseRating(text string) (float64, error) {
	value, ok := parseNumber(text)
	switch {
	case text == "":
		return 0, errors.New("the rating is empty")
	case !ok:
		return 0, fmt.Errorf("the rating %s is not a number", quote(text))
	case math.Abs(value) > MaxRating:
		return 0, fmt.Errorf("the rating %s is beyond the limit of %g", quote(text), MaxRating)
	case mayBeThousands(text) && !strings.Contains(text, string(mark)):
		return 0, fmt.Errorf("the rating %s could be %g or %.0f: write it with %q as its only mark",
			quote(text), value, value*1000, mark)
	case value == 0:
		return 0, nil // not -0, which would change the digest
	}
	return value, nil
}
