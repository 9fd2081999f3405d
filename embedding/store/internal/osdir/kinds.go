package osdir

// The files that make a folder a store of each kind, by which each can name the other.
const (
	DiskManifest = "suri.manifest"
	PebbleCommit = "suri.commit"
)
