/* The command's output, held back while the screen is ours. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "top/top.h"

bool top_spawn_aside(struct top *top, const struct ringtap_command_options *options)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC)) {
		say("cannot make a pipe for the command's output: %s", strerror(errno));
		return false;
	}
	bool spawned = launch_spawn_detached(&top->launch, top->request.command, options, ends[1]);

	top->output.pipe = ends[0];
	close(ends[1]);
	return spawned;
}

bool top_hold_output(struct top_held_output *output)
{
	size_t at = output->size % TOP_HELD_OUTPUT;

	if (output->pipe < 0 || !is_readable(output->pipe, 0))
		return false;
	ssize_t size = read(output->pipe, output->bytes + at, TOP_HELD_OUTPUT - at);

	if (size <= 0) {
		close(output->pipe);
		output->pipe = -1;
		return false;
	}
	output->size += (uint64_t)size;
	return true;
}

void top_replay_output(struct top_held_output *output)
{
	/* Two reads empty a pipe, and a process that the command left behind may write for ever. */
	if (top_hold_output(output))
		top_hold_output(output);

	size_t at = output->size % TOP_HELD_OUTPUT;

	if (output->size > TOP_HELD_OUTPUT)
		say("this is the last %s of the command's output: redirect it to keep all",
		    figure_bytes(TOP_HELD_OUTPUT).text);
	if (output->size >= TOP_HELD_OUTPUT)
		fwrite(output->bytes + at, 1, TOP_HELD_OUTPUT - at, stdout);
	fwrite(output->bytes, 1, at, stdout);
	fflush(stdout);
}
