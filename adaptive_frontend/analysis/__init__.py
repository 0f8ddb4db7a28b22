"""Sound in, cochleagram or band signals out: streams, whole recordings and their results."""
