package fingerprint

import (
	"fmt"
	"go/scanner"
	"go/token"
	"hash/fnv"
	"strings"
)

// A Decl is one top-level declaration, or one import.
type Decl struct {
	Offset int    // of its keyword, in bytes
	Line   int    // of its keyword
	Hash   uint64 // of its tokens, their lines counted from Line, and its //suri: directives
}

// Decls lists the declarations in src, in order. Each import counts as one, which begins at its
// name or else its path, so that it stays the same when others come and go.
func Decls(src []byte) []Decl {
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, scanner.ScanComments)

	var (
		decls     []Decl
		open      *Decl
		depth     int
		importing bool
		hash      = fnv.New64a()
	)
	for {
		pos, tok, text := s.Scan()
		line := file.PositionFor(pos, false).Line
		switch {
		case tok == token.EOF:
			return decls
		case tok == token.COMMENT:
			if strings.HasPrefix(text, "//suri:") {
				_, _ = fmt.Fprintln(hash, strings.TrimSpace(text))
			}
			continue
		case tok == token.IMPORT:
			importing = true
			continue
		case importing && (tok == token.LPAREN || tok == token.RPAREN):
			depth = 1 - depth
			continue
		case tok == token.SEMICOLON && (depth == 0 || importing):
			if open != nil {
				open.Hash = hash.Sum64()
				decls, open = append(decls, *open), nil
				hash.Reset()
			}
			importing = importing && depth > 0
			continue
		case tok == token.LPAREN || tok == token.LBRACE || tok == token.LBRACK:
			depth++
		case tok == token.RPAREN || tok == token.RBRACE || tok == token.RBRACK:
			depth--
		}
		if open == nil {
			open = &Decl{Offset: file.Offset(pos), Line: line}
		}
		if text == "" || tok == token.SEMICOLON {
			text = tok.String()
		}
		_, _ = fmt.Fprintln(hash, line-open.Line, text)
	}
}
