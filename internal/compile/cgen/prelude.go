package cgen

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

var (
	//go:embed prelude/common.h
	commonText string
	//go:embed prelude/cpu.h
	cpuText string
	//go:embed prelude/lanes.h
	lanesText string
	//go:embed prelude/cuda.h
	cudaText string
)

// A prelude is the hand-written C that generated code stands on. prelude/common.h gives its form.
type prelude struct {
	always     string
	paragraphs map[string]string // by the name that each defines
	literal    map[string]bool   // see literalMacro
}

var preludes = map[ir.Target]*prelude{ir.CPU: parsePrelude(cpuText, commonText, lanesText), ir.GPU: parsePrelude(cudaText, commonText)}

var (
	definedName = regexp.MustCompile(`(suri_\w+(?:\$[TISF])?)(?:\(| \{)`)
	usedName    = regexp.MustCompile(`\bsuri_\w+`)
)

func parsePrelude(files ...string) *prelude {
	p := &prelude{paragraphs: make(map[string]string), literal: make(map[string]bool)}
	for _, text := range files {
		for _, match := range literalMacro.FindAllStringSubmatch(text, -1) {
			p.literal[match[1]] = true
		}
		_, text, _ = strings.Cut(text, "\n// Always\n")
		always, rest, _ := strings.Cut(text, "\n// On demand\n")
		p.always += always
		for paragraph := range strings.SplitSeq(strings.TrimSpace(rest), "\n\n") {
			p.paragraphs[definedName.FindStringSubmatch(paragraph)[1]] = paragraph
		}
	}
	return p
}

// text returns as much of p as code needs.
func (p *prelude) text(code string) string {
	var out strings.Builder
	out.WriteString(p.always)
	seen := make(map[string]bool)
	var include func(text string)
	include = func(text string) {
		for _, name := range usedName.FindAllString(text, -1) {
			if seen[name] {
				continue
			}
			seen[name] = true
			if definition := p.define(name); definition != "" {
				include(definition)
				fmt.Fprintf(&out, "\n%s\n", definition)
			}
		}
	}
	include("suri_fault " + code)
	return out.String()
}

// define returns the definition of a name, or "" if it needs none.
func (p *prelude) define(name string) string {
	if paragraph, ok := p.paragraphs[name]; ok {
		return paragraph
	}
	for _, t := range []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64, ir.Ix} {
		stem, ok := strings.CutSuffix(name, t.Name)
		if !ok {
			continue
		}
		for _, class := range map[ir.Kind]string{ir.Signed: "SIT", ir.Unsigned: "IT", ir.Float: "FT"}[t.Kind] {
			if paragraph, ok := p.paragraphs[stem+"$"+string(class)]; ok {
				return instantiate(paragraph, t)
			}
		}
	}
	return ""
}

func instantiate(paragraph string, t *ir.Type) string {
	register, constraint := t.Name, "r"
	switch {
	case t.Size == 8:
		constraint = "l"
	case t.Size < 4:
		register = t.Name[:1] + "32"
	}
	return strings.NewReplacer(
		"$T", t.Name, "$I", t.Name, "$S", t.Name, "$F", t.Name, "$U", t.ToUnsigned().Name,
		"$BITS", fmt.Sprint(t.Bits()), "$REG", register, "$C", constraint,
	).Replace(paragraph)
}
