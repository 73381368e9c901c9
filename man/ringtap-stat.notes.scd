# EXIT STATUS

That of the command, or with *-r* that of the first run that failed. 0 if *--timeout* ended it, 127
if the command was not found, and 125 if ringtap itself failed.
