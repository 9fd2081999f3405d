package segmented

// The sizes that tests aim at.
const (
	SortStep = sortStep
	Slack    = slack
	FewKeys  = fewKeys
)
