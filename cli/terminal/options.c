#include "terminal/options.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const struct {
	const char *option;
	const char *flag;
} flags[] = {
	{ "`affinity`", "--affinity" },
	{ "`aux_pages`", "-m ,PAGES" },
	{ "`aux_snapshots`", "-S" },
	{ "`branch_filter`", "-b and -j" },
	{ "`call_graph`", "--call-graph" },
	{ "`calls`", "-e" },
	{ "`cgroups`", "-G" },
	{ "`clock`", "-k" },
	{ "`compression_level`", "-z" },
	{ "`cpus`", "-a" },
	{ "`events`", "-e" },
	{ "`frequency`", "-F" },
	{ "`kept_files`", "--switch-max-files" },
	{ "`kernel_only`", "--all-kernel" },
	{ "`no_inherit`", "--no-inherit" },
	{ "`no_unwind`", "--no-unwind" },
	{ "`off_cpu`", "--off-cpu" },
	{ "`only_failures`", "--failure" },
	{ "`output`", "-o" },
	{ "`path`", "-o" },
	{ "`per_thread`", "--per-thread" },
	{ "`period`", "-c" },
	{ "`pids`", "-p" },
	{ "`readers`", "--threads" },
	{ "`ring_pages`", "-m" },
	{ "`rotates`", "--switch-output and --timestamp-filename" },
	{ "`symfs`", "--symfs" },
	{ "`tids`", "-t" },
	{ "`time`", "--time" },
	{ "`user`", "-u" },
	{ "`user_only`", "--all-user" },
};

char *name_flags_for_options(const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *stream = open_memstream(&result, &size);

	if (!stream)
		return NULL;
	while (*text) {
		size_t i = *text == '`' ? 0 : COUNT_OF(flags);

		while (i < COUNT_OF(flags) &&
		       strncmp(text, flags[i].option, strlen(flags[i].option)) != 0)
			i++;
		if (i == COUNT_OF(flags)) {
			putc(*text++, stream);
			continue;
		}
		fputs(flags[i].flag, stream);
		text += strlen(flags[i].option);
	}
	const bool has_failed = ferror(stream);

	if (!fclose(stream) && !has_failed)
		return result;
	free(result);
	return NULL;
}
