/* The library's messages name its options in backquotes. The command's name its own flags. */
#pragma once

/* The text with a flag in place of each option, to be freed. NULL if memory ran out. */
char *name_flags_for_options(const char *text);
