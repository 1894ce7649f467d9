"""Step B: the fragments that two photos share. Arrays in, arrays out."""
