package embedding

// CopyCommitsInPartsOf lets a small commit in the background take many parts.
func (t *Tables) CopyCommitsInPartsOf(bytes int) { t.partBytes = bytes }
