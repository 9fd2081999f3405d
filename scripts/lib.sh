# shellcheck shell=bash
# What the scripts share that try Suri from outside the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
module=github.com/suri/suri
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK=off

# extract PAGE writes the page's Go blocks to the current folder. Each names its file on its first line.
extract() {
	awk '/^```/ { file = "" } file { print >file } /^```go$/ { getline; file = $2; print >file }' "$root/$1"
}

# enter_module PAGE makes the page's code a generated module that uses this checkout, and moves there.
enter_module() {
	mkdir -p "$work/$1" && cd "$work/$1" || return
	extract "$1"
	cp "$root/go.mod" "$root/go.sum" . # the same versions, so that nothing is fetched
	go mod edit -module example.com/page -require "$module@v0.0.0" -replace "$module=$root"
	go generate
}

# expect STATUS PATTERN COMMAND... ends the script unless the command's status and output are as given.
expect() {
	local status=0 output
	output=$("${@:3}" 2>&1) || status=$?
	if [[ $status != "$1" || ! $output =~ $2 ]]; then
		printf '%s\n\nIn %s, "%s" gave status %s and the above; want status %s and /%s/.\n' \
			"$output" "${PWD#"$work"/}" "${*:3}" "$status" "$1" "$2" >&2
		exit 1
	fi
}
