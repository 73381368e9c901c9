/* ringtap embed: stores inlined frames and source lines in a recording. */
#include <ringtap/recording.h>

#include "reading/reading.h"
#include "terminal/sudo.h"
#include "terminal/text.h"

enum {
	FLAG_SYMFS = FLAG_LONG_ONLY
};

static const struct flag embed_flags[] = {
	{ 'i', "input", "FILE", "Read this recording (default: perf.data)" },
	{ 'o', "output", "FILE", "Write the result here, and leave the recording as it is" },
	{ FLAG_SYMFS, "symfs", "FOLDER", "Look for binaries and debug files under this folder" },
	{ 0 },
};

static const struct usage usage = {
	.command = "embed",
	.synopsis = "[FLAGS]",
	.summary = "Stores the inlined frames and source lines of all sampled addresses in a\n"
		   "recording, so that it reads the same on another machine or after a rebuild.\n"
		   "'ringtap record' stores only those that are quick to find.",
	.flags = { embed_flags },
	.examples = "ringtap embed                        Complete perf.data in place\n"
		    "ringtap embed -o to-share.data       Make a complete copy\n"
		    "ringtap embed --symfs ./rootfs       Use a container's binaries\n",
};

static void list_binary(void *list, const char *path, bool has_frames)
{
	fputs(has_frames ? "stored         " : "no debug info  ", list);
	text_print(list, path);
	fputc('\n', list);
}

int command_embed(int argc, char **argv)
{
	RINGTAP_OPTIONS(ringtap_embed_options, options, .log = say_logged, .visit = list_binary,
			.context = stdout, .owner = sudo_owner());
	struct reading reading = { 0 };

	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return 0;
		if (key == 'o')
			options.output = optarg;
		else if (key == FLAG_SYMFS ? !reading_take_symfs(&reading)
					   : !reading_take_flag(&reading, key))
			return STATUS_USAGE;
	}
	options.symfs = reading.symfs;
	return failed(ringtap_recording_embed(reading_path(&reading), &options)) ? STATUS_FAILED
										 : 0;
}
