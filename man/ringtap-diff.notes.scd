# EXIT STATUS

As for *diff*(1): 1 if *--threshold* is exceeded, 2 for trouble of any kind, and otherwise 0. Under
*--threshold*, an unfinished or damaged recording is trouble.
