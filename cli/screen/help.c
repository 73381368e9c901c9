/* What the key ? shows. */
#include "screen/state.h"

#define MOVING                                                                                     \
	"Up, Down, k, j   Select a row; also PgUp, PgDn, Home and End\n"                           \
	"1, 2, 3, 4 or t  Show the functions, the tree, the flame graph or the threads\n"          \
	"Tab, Shift-Tab   Show the next event, or wall, CPU or waiting time\n"                     \
	"Enter, Right     Show a function's callers and callees\n"                                 \
	"a                Annotate it: show its source and instructions\n"                         \
	"f                Focus on the stacks through it, or on a thread\n"                        \
	"d                Focus on the samples in its binary\n"                                    \
	"/, n, N          Filter a table; elsewhere search, and go to the next match\n"            \
	"Esc, Left        Go back, clear the filter, or undo the last focus\n"                     \
	"s                Sort by self or by total\n"                                              \
	"r                Reverse the tree and the flame graph: callees first\n"                   \
	"In the tree      Right, Left and + open and close a line, e and c all under\n"            \
	"                 it, and E and C all lines\n"                                             \
	"In the flames    Arrows select a box, Enter zooms to it, and Esc out again\n"

#define FIGURES                                                                                    \
	"\n"                                                                                       \
	"Self is the share of samples in a function itself, and Total adds all that\n"             \
	"it calls. On a \"from\" or \"calls\" row, both count only that call, and Self\n"          \
	"is the callee's. Shares are of what is in focus.\n"

static const char annotation_help[] =
	"Up, Down, k, j   Select a line; also PgUp, PgDn, Home and End\n"
	"H                Go to the hottest line\n"
	"Tab, Shift-Tab   Go to the next line with samples, from hot to cold, or back\n"
	"Enter, Right     Follow a jump or a call; elsewhere, show callers and callees\n"
	"Esc, Left        Go back\n"
	"s                Show source and instructions, only instructions, or only source\n"
	"M                Switch between AT&T's syntax and Intel's\n"
	"o                Show or hide the instructions' bytes\n"
	"t                Show shares, or numbers of samples\n"
	"/, n, N          Search, and go to the next match or the one before\n"
	"1, 2, 3, 4       Show the functions, the tree, the flame graph or the threads\n"
	"q                Quit\n"
	"\n"
	"Self is a line's share of the samples in the function's own code, and Total\n"
	"its share of those in the function and all that it calls.\n";

const char *screen_help(const struct screen *screen)
{
	if (screen_is_annotating(screen))
		return annotation_help;
	if (!screen->source->is_live)
		return MOVING "i                Describe the recording, with all its warnings\n"
			      "q                Quit\n" FIGURES;
	return MOVING "p, Space         Pause, or go on\n"
		      "z                Forget the samples so far\n"
		      "q                Quit, and end a command that top started\n" FIGURES
		      "Older samples count for less with each update.\n";
}
