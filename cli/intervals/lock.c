/* `ringtap lock`: the locks that threads waited for, and where. */
#include <string.h>

#include "intervals/tables.h"

enum {
	USUAL_ENTRIES = 15
};

static const struct flag flags[] = {
	{ 'E', "entries", "N", "Show so many locks (default: 15, and all in JSON)" },
	{ 0 },
};

static const struct usage usage = {
	.command = "lock",
	.synopsis = "[record|report] [FLAGS] [--] [COMMAND [ARGUMENTS]]",
	.summary =
		"Shows the locks that threads waited for longest, and from which stacks: a program's\nfutexes, and the kernel's own locks. It watches a command or a target, or else reads\nperf.data. 'record' takes the flags of 'ringtap record'.",
	.flags = { flags, watch_flags, watch_target_flags },
	.examples = "sudo ringtap lock -- ./server\n"
		    "sudo ringtap lock record -p 4211 --duration 10s\n"
		    "ringtap lock report\n"
		    "ringtap export --view locks -o locks.svg",
	.lacking = " -C -F -L -S -Y -b -k -l --callstack-filter --cpu --field --key --lock-addr"
		   " --lock-filter --lock-owner --stack-skip --threads --type-filter --use-bpf ",
	.takes_arguments = true,
};

static bool take_flag(struct watch *watch, int key)
{
	return key == 'E' && parse_count("-E", optarg, 1, UINT32_MAX, &watch->entries);
}

static bool prepare(struct watch *watch)
{
	if (!watch->json)
		watch->entries = watch->entries ?: USUAL_ENTRIES;
	return watch_add_tally(watch, false, true);
}

static void write_lock(const struct ringtap_tally_row *row, char *text, size_t size)
{
	snprintf(text, size, row->owner < 0 ? "%s %s" : "%s %s in %d", row->type, row->name,
		 row->owner);
}

static bool has_idleness(const struct tally_table *table, const struct ringtap_tally_row *row)
{
	return row->is_idle == table->wanted;
}

static bool sum_up(struct watch *watch)
{
	const struct tally_table locks = {
		"Lock", "Waits", write_lock, has_idleness, false, false
	};
	const struct tally_table others = {
		"Other waits on futexes", "Waits", write_lock, has_idleness, true, false
	};

	if (watch->json)
		return json_print_summary(
			watch,
			&(struct field){ "locks", json_of_rows(watch, &locks, watch->totals) }, 1);
	if (!table_print(watch, &locks, watch->totals))
		puts("No thread waited for a lock.");
	table_print_stacks(watch, &locks, watch->totals);
	if (table_count(&others, watch->totals))
		putchar('\n');
	table_print(watch, &others, watch->totals);
	return true;
}

int command_lock(int argc, char **argv)
{
	const char *action = argc > 1 ? argv[1] : "";
	const int skipped = !strcmp(action, "report") || !strcmp(action, "contention");
	struct watch watch = { .usage = &usage,
			       .take_flag = take_flag,
			       .prepare = prepare,
			       .sum_up = sum_up,
			       .choice = interval_choice_of(RINGTAP_INTERVAL_LOCK_WAIT) };

	if (!strcmp(action, "record"))
		return record_intervals(argc, argv, 1, RINGTAP_INTERVAL_LOCK_WAIT);
	return watch_run(&watch, argc - skipped, argv + skipped);
}
