/* ringtap dump: a recording's header and records, field by field. */
#include <unistd.h>

#include <ringtap/recording.h>

#include "reading/reading.h"
#include "terminal/sudo.h"

enum {
	FLAG_AUX_FOLDER = FLAG_LONG_ONLY
};

static const struct flag dump_flags[] = {
	{ 'i', "input", "FILE", "Read this recording (default: perf.data)" },
	{ FLAG_AUX_FOLDER, "aux-dir", "FOLDER",
	  "Also write the data of each AUX ring to FOLDER/aux-N.bin" },
	{ 0 },
};

static const struct usage usage = {
	.command = "dump",
	.synopsis = "[FLAGS]",
	.summary = "Shows a recording as it lies in its file: the header, events, features and\n"
		   "records, field by field, with their offsets.",
	.flags = { dump_flags },
	.examples = "ringtap dump | less                        Read all of perf.data\n"
		    "ringtap dump | grep -A12 MMAP2             See what was mapped\n"
		    "ringtap dump --aux-dir trace >/dev/null    Extract a hardware trace\n",
};

int command_dump(int argc, char **argv)
{
	static char buffer[64 * 1024];
	RINGTAP_OPTIONS(ringtap_dump_options, options, .log = say_logged, .owner = sudo_owner());
	struct reading reading = { 0 };

	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return 0;
		if (key == FLAG_AUX_FOLDER)
			options.aux_folder = optarg;
		else if (!reading_take_flag(&reading, key))
			return STATUS_USAGE;
	}
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	return failed(ringtap_recording_dump(reading_path(&reading), &options, stdout))
		       ? STATUS_FAILED
		       : 0;
}
