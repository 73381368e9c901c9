/* Shows what a command prints to a terminal through $PAGER, or else less. */
#pragma once

#include "cli.h"

/* Whether stdout is a terminal that takes colours, and NO_COLOR does not forbid them. */
bool output_has_colour(void);

/* If stdout is a terminal, collects what is printed from here on. Returns a token, or -1. */
int pager_collect(void);
/* Shows what was collected, and waits until the reader has left the pager. */
void pager_show(int terminal);
