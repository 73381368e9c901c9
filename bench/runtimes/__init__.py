"""Python, Java and Node at 1000 Hz, beside each language's own profilers."""
