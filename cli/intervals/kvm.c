/* `ringtap kvm stat`: why virtual CPUs left their guests, and for how long. */

#include "intervals/tables.h"

enum {
	FLAG_EVENT = FLAG_AFTER_WATCH,
	FLAG_VCPU
};

struct kvm {
	struct watch watch; /* first, so that its pointer converts */
	bool has_vcpu;
	uint64_t vcpu;
};

static const struct flag flags[] = {
	{ FLAG_EVENT, "event", "vmexit|ioport|mmio",
	  "Count exits by reason (the default), by port or by address" },
	{ FLAG_VCPU, "vcpu", "N", "Only this virtual CPU" },
	{ 'd', "display", "TIME", "live: seconds between tables (default: 1)" },
	{ 'E', "entries", "N", "Show only the N rows with the most time" },
	{ 0 },
};

static const struct usage usage = {
	.command = "kvm",
	.synopsis = "stat record|report|live [FLAGS] [--] [COMMAND [ARGUMENTS]]",
	.summary =
		"Shows why the virtual CPUs of KVM left their guests, and how long it took until they\nentered again. 'report' sums up perf.data, or a command or target. 'live' prints a table\nfor each second, by default of the whole machine. 'record' takes the flags of 'ringtap record'.",
	.flags = { flags, watch_flags, watch_target_flags },
	.examples = "sudo ringtap kvm stat live\n"
		    "sudo ringtap kvm stat record -p 4211 --duration 10s\n"
		    "ringtap kvm stat report --event ioport",
	.lacking = " -k --duration --force --guest --host --key --stdio ",
	.takes_arguments = true,
};

static bool take_flag(struct watch *watch, int key)
{
	struct kvm *kvm = (struct kvm *)watch;
	int index = 0;

	if (key == 'E')
		return parse_count("-E", optarg, 1, UINT32_MAX, &watch->entries);
	if (key == FLAG_VCPU)
		return kvm->has_vcpu = parse_count("--vcpu", optarg, 0, INT32_MAX, &kvm->vcpu);
	if (key == 'd')
		return (watch->is_live_only ||
			refuse("-d is a flag of 'kvm stat live'", "leave it out, or use that")) &&
		       parse_duration("-d", optarg, SECOND, &watch->period) &&
		       (watch->period || refuse("-d: zero is too short", "give a time such as 2s"));
	if (!parse_choice("--event", optarg,
			  (const char *const[]){ "vmexit", "ioport", "mmio", NULL }, &index))
		return false;
	watch->choice.options.kind = (enum ringtap_interval_kind)(RINGTAP_INTERVAL_VM_EXIT + index);
	return true;
}

static bool prepare(struct watch *watch)
{
	if (watch->is_live_only && !watch->command && !selection_has_target(&watch->selection))
		watch->session_options.cpus = "all";
	return watch_add_tally(watch, false,
			       watch->max_stack || watch->session_options.call_graph >
							   RINGTAP_CALL_GRAPH_NONE) &&
	       watch_add_tally(watch, true, false);
}

static bool take_sample(struct watch *watch, const struct ringtap_sample *sample, bool *is_counted)
{
	const struct kvm *kvm = (struct kvm *)watch;
	const struct ringtap_interval *exit = ringtap_sample_interval(sample);

	*is_counted = exit && (!kvm->has_vcpu || exit->vcpu == (int32_t)kvm->vcpu);
	return true;
}

static void print_vcpu(const struct ringtap_tally_row *row)
{
	if (row->vcpu >= 0)
		printf("vCPU %d, ", row->vcpu);
	fputs(row->vcpu >= 0 ? "thread " : "Thread ", stdout);
	thread_print(row->comm, row->tid);
	printf(" of process %d\n", row->pid);
}

static bool sum_up(struct watch *watch)
{
	static const char *const titles[] = { "Reason", "Port", "Address" };
	const struct tally_table table = {
		.key_title = titles[watch->choice.options.kind - RINGTAP_INTERVAL_VM_EXIT],
		.count_title = "Exits"
	};

	if (watch->json) {
		const struct field fields[] = {
			{ "exits", json_of_rows(watch, &table, watch->totals) },
			{ "vcpus", json_of_rows(watch, &table, watch->threads) },
		};

		return json_print_summary(watch, fields, COUNT_OF(fields));
	}
	if (!table_print(watch, &table, watch->totals))
		puts("There was no such exit.");
	table_print_stacks(watch, &table, watch->totals);
	const bool printed = table_print_threads(watch, table, print_vcpu);

	fputs(watch->period ? "\n\n" : "", stdout);
	return printed;
}

int command_kvm(int argc, char **argv)
{
	static const char *const actions[] = { "record", "report", "live", NULL };
	int action = watch_find_action(&usage, (const char *const[]){ "stat", NULL }, argc, argv);

	if (!action)
		action = watch_find_action(&usage, actions, argc - 1, argv + 1);
	const bool is_live = action == 2;
	struct kvm kvm = { .watch = { .usage = &usage,
				      .take_flag = take_flag,
				      .prepare = prepare,
				      .take_sample = take_sample,
				      .sum_up = sum_up,
				      .period = is_live ? SECOND : 0,
				      .is_live_only = is_live,
				      .choice = interval_choice_of(RINGTAP_INTERVAL_VM_EXIT) } };

	if (action < 0)
		return action == FLAGS_HELP ? 0 : STATUS_USAGE;
	return action ? watch_run(&kvm.watch, argc - 2, argv + 2)
		      : record_intervals(argc, argv, 2, RINGTAP_INTERVAL_VM_EXIT);
}
