version: "2"

run:
  timeout: 10m

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godot
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocritic:
      disabled-checks:
        - ifElseChain # a switch is no clearer, and kernels read best as written
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: dot-imports
        - name: early-return
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
        - name: file-length-limit
          arguments:
            - max: 500
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-declaration
        - name: var-naming
    thelper:
      test:
        begin: false # subtests take a *testing.T without being helpers
  exclusions:
    generated: strict
    presets:
      - std-error-handling # Close, Flush, Remove and printing to the terminal

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/suri/suri

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
