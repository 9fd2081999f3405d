package ratings

import (
	"cmp"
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
	if strings.TrimLeft(text, "0123456789+-.,eE") != "" {
		return 0, false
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
	return slices.Contains([]string{"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", `\n`, "?", "-", "inf", "-inf"}, strings.ToLower(text))
}

// isSheetError reports whether text is what a spreadsheet saves for a formula that failed.
func isSheetError(text string) bool {
	return slices.Contains([]string{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}, text)
}

var thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)

// mayBeThousands reports whether text, like 1,234, is a number a thousand times
// larger to half of the world.
func mayBeThousands(text string) bool { return len(text) > 4 && thousands.MatchString(text) }

// A decimalMark is the character that a file's fractions use: "." or ",".
type decimalMark string

// findDecimalMark goes by the first value that leaves no doubt. Failing that it
// assumes a comma beside semicolons, unless every value has three places after a point,
// and returns the first value that rests on that.
func findDecimalMark(values []string, sep separator) (mark decimalMark, doubt string) {
	for _, text := range values {
		if mayBeThousands(text) {
			doubt = cmp.Or(doubt, text)
		} else if i := strings.IndexAny(text, ".,"); i >= 0 && isNumber(text) {
			return decimalMark(text[i : i+1]), ""
		}
	}
	lacksPoint := func(text string) bool { return !strings.Contains(text, ".") }
	if sep.text == ";" && slices.ContainsFunc(values, lacksPoint) {
		return ",", doubt
	}
	return ".", doubt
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
