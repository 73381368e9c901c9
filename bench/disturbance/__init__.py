"""How much slower a program runs, from short spells in which the profilers take turns."""
