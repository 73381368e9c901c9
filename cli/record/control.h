/* perf's --control channel: commands come in as lines, and each is acknowledged. */
#pragma once

#include "cli.h"

struct control {
	int commands; /* or -1 */
	int answers;  /* or -1 */
	char pending[512];
	size_t length;
	size_t taken;
};

/* `text` is "fd:N[,M]" or "fifo:PATH[,PATH]". Prints an error if it returns false. */
bool control_open(struct control *control, const char *text);
/* Reads the available input. Call it when `commands` is readable. */
void control_read(struct control *control);
/* The next whole line, valid until the next call; or NULL. */
char *control_next(struct control *control);
void control_acknowledge(const struct control *control);

/* Checks an inherited descriptor, and keeps the launched command from inheriting it. */
bool descriptor_claim(const char *flag, const char *text, bool is_written, int *fd);
