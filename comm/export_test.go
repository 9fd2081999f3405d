package comm

// Stage makes c move device memory through pinned memory, as it does on a GPU.
func Stage(c *Comm) { c.inner().Stage() }
