/* Parses the flags of `ringtap record` into a request. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/record.h"
#include "record/usage.h"
#include "record/values.h"

enum {
	DEFAULT_WRITES = 4
};

static uint64_t fields_of_flag(int key)
{
	switch (key) {
	case 'd':
		return PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	case 'P':
		return PERF_SAMPLE_PERIOD;
	case 'R':
		return PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	case 'W':
		return PERF_SAMPLE_WEIGHT;
	case FLAG_SAMPLE_CPU:
		return PERF_SAMPLE_CPU;
	default:
		return 0;
	}
}

static bool parse_sampling_flag(int key, struct record_request *request)
{
	struct ringtap_session_options *session = &request->session;

	switch (key) {
	case 'j':
		return parse_branch_filter(&session->branch_filter);
	case 'k':
		return parse_clock(session);
	case FLAG_PER_THREAD:
		session->per_thread = true;
		break;
	case FLAG_OFF_CPU:
		session->off_cpu = true;
		break;
	case FLAG_NO_RUNTIMES:
		session->no_runtimes = true;
		break;
	case FLAG_NO_JOIN:
		session->no_join = true;
		break;
	case FLAG_NO_UNWIND:
		session->no_unwind = true;
		break;
	case 'b':
		session->branch_filter |= PERF_SAMPLE_BRANCH_ANY;
		break;
	case FLAG_SWITCH_EVENTS:
		session->switch_events = true;
		break;
	default:
		session->sample_fields |= fields_of_flag(key);
		break;
	}
	return true;
}

static bool parse_kept_files(struct ringtap_recorder_options *recorder)
{
	uint64_t count = 0;
	bool parsed = parse_count("--switch-max-files", optarg, 1, 1000000, &count);

	recorder->kept_files = (uint32_t)count;
	return parsed;
}

static bool parse_timing_flag(int key, struct record_request *request)
{
	switch (key) {
	case 'D':
		request->session.starts_paused = is_word(optarg, "-1");
		request->delay = 0;
		if (!request->session.starts_paused &&
		    !parse_duration("-D", optarg, MILLISECOND, &request->delay))
			return false;
		request->session.starts_paused |= request->delay > 0;
		return true;
	case FLAG_DURATION:
		return parse_duration("--duration", optarg, SECOND, &request->duration) &&
		       (request->duration ||
			refuse("--duration: zero is too short", "give a time such as 30s"));
	case FLAG_MAX_SIZE:
		return parse_size("--max-size", optarg, &request->max_size, NULL);
	case FLAG_READY_FD:
		return descriptor_claim("--ready-fd", optarg, true, &request->ready_fd);
	case FLAG_SWITCH_OUTPUT:
		return parse_switch(request);
	case FLAG_SWITCH_OUTPUT_EVENT:
		request->recorder.rotates = request->switches_on_signal = true;
		return selection_add_events(&request->selection, request->triggers, optarg);
	case FLAG_SWITCH_MAX_FILES:
		return parse_kept_files(&request->recorder);
	case FLAG_TIMESTAMP_FILENAME:
		request->recorder.rotates = true;
		return true;
	case FLAG_CONTROL:
		request->control = optarg;
		return true;
	case FLAG_OVERWRITE:
		request->session.overwrite = true;
		return true;
	default:
		return true;
	}
}

static bool parse_writing_flag(int key, struct record_request *request)
{
	struct ringtap_session_options *session = &request->session;
	uint64_t number = 0;
	bool parsed = true;

	switch (key) {
	case 'o':
		request->recorder.path = optarg;
		break;
	case 'q':
		request->quiet = true;
		break;
	case 'v':
		request->verbose = true;
		break;
	case 'r':
		return parse_count("-r", optarg, 1, 99, &request->priority);
	case 'm':
		return parse_ring_sizes(session);
	case 'S':
		/*
		 * Skip perf's prefix e, which asks for a snapshot at exit: ringtap always takes
		 * one.
		 */
		optarg += optarg && *optarg == 'e';
		parsed = !optarg || !*optarg || parse_size("-S", optarg, &number, NULL);
		session->aux_snapshots = true;
		session->aux_snapshot_size = number;
		break;
	case 'z':
		parsed = parse_optional_count("-z", 22, 1, &number);
		request->chooses_level = !optarg;
		request->recorder.compression_level = (int32_t)number;
		break;
	case FLAG_AIO:
		parsed = parse_optional_count("--aio", 256, DEFAULT_WRITES, &number);
		request->recorder.writes_in_flight = (uint32_t)number;
		break;
	case FLAG_MMAP_FLUSH:
		parsed = parse_size("--mmap-flush", optarg, &number, NULL);
		session->least_drain = number;
		break;
	case FLAG_THREADS:
		return parse_grouping(
			"--threads",
			(const char *const[]){ "cpu", "core", "package", "numa", "one", NULL },
			(const enum ringtap_grouping[]){
				RINGTAP_GROUPING_CPU, RINGTAP_GROUPING_CORE,
				RINGTAP_GROUPING_PACKAGE, RINGTAP_GROUPING_NODE,
				RINGTAP_GROUPING_ALL },
			&session->readers);
	case FLAG_AFFINITY:
		return parse_grouping("--affinity", (const char *const[]){ "node", "cpu", NULL },
				      (const enum ringtap_grouping[]){ RINGTAP_GROUPING_NODE,
								       RINGTAP_GROUPING_CPU },
				      &session->affinity);
	default:
		break;
	}
	return parsed;
}

/*
 * Whether the word after a flag with an optional value looks like that value, and not like the
 * command.
 */
static bool looks_like_value(int key, const char *word)
{
	size_t digits = strspn(word, "0123456789");

	if (key == FLAG_THREADS)
		return !strcmp(word, "cpu") || !strcmp(word, "core") || !strcmp(word, "package") ||
		       !strcmp(word, "numa") || !strcmp(word, "one");
	if (key == FLAG_SWITCH_OUTPUT)
		return digits || !strcmp(word, "signal");
	return (key == 'z' || key == FLAG_AIO) && digits && !word[digits];
}

static bool check_detached_value(int key, char **argv)
{
	const char *flag = argv[optind - 1], *word = argv[optind];

	/* perf's -g used to take the mode as a value, and old tutorials still show that. */
	if (key == 'g' && word &&
	    (!strcmp(word, "fp") || !strcmp(word, "dwarf") ||
	     !strncmp(word, "dwarf,", strlen("dwarf,")))) {
		say("-g takes no value, so '%s' would be the command", word);
		say("write --call-graph %s, or put -- before a command of that name", word);
		return false;
	}
	if (optarg || !word || !looks_like_value(key, word))
		return true;
	/* The long form of -z is only ever written with a level, so accept one after a space. */
	if (key == 'z' && flag[1] == '-') {
		optarg = argv[optind++];
		return true;
	}
	say("%s takes its value without a space, so '%s' would be the command", flag, word);
	say("write %s%s%s, or put -- before a command of that name", flag, key == 'z' ? "" : "=",
	    word);
	return false;
}

static bool check_request(const struct record_request *request)
{
	const struct ringtap_session_options *session = &request->session;

	if (!request->command && !selection_has_target(&request->selection))
		return refuse(
			"there is nothing to record",
			"give a command, as in 'ringtap record -- ./server', a process with -p PID, or -a for the whole machine");
	if (request->intervals.options.kind && request->push.url)
		return refuse("--push sends samples, and not the time between them",
			      "leave it out, or use 'ringtap record --off-cpu --push'");
	if (request->recorder.kept_files && !request->switches_on_signal)
		return refuse("--switch-max-files limits the files that --switch-output makes",
			      "add --switch-output");
	if (session->starts_paused && !request->delay && !request->control)
		return refuse("-D -1 waits for an enable command, and there is no channel for one",
			      "add --control");
	return true;
}

int record_parse(int argc, char **argv, enum ringtap_interval_kind intervals,
		 struct record_request *request)
{
	*request = (struct record_request){
		.session = { .size = sizeof(request->session) },
		.recorder = { .size = sizeof(request->recorder), .path = "perf.data" },
		.intervals = interval_choice_of(intervals),
		.ready_fd = -1,
	};
	if (!selection_init(&request->selection, &request->session) ||
	    failed(ringtap_events_new(&request->triggers)))
		return FLAGS_WRONG;
	request->session.triggers = request->triggers;

	for (int key; (key = flags_next(&record_usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP || key == FLAGS_WRONG)
			return key;
		if (!check_detached_value(key, argv))
			return FLAGS_WRONG;
		if (key == 'e' && intervals == RINGTAP_INTERVAL_SYSTEM_CALL) {
			if (!interval_choice_take_calls(&request->intervals, &request->selection,
							optarg))
				return FLAGS_WRONG;
			continue;
		}
		/* Each of these ignores flags that are not its own. */
		if (!selection_take_flag(&request->selection, key) ||
		    !selection_take_sampling_flag(&request->selection, key) ||
		    !parse_sampling_flag(key, request) || !parse_timing_flag(key, request) ||
		    !parse_writing_flag(key, request) ||
		    !push_request_take_flag(&request->push, key))
			return FLAGS_WRONG;
	}
	request->command = optind < argc ? argv + optind : NULL;
	return selection_check_user(&request->selection, request->command) &&
			       check_request(request) &&
			       interval_choice_add_events(&request->intervals,
							  &request->selection) &&
			       push_request_settle(&request->push, &request->selection,
						   request->command)
		       ? 0
		       : FLAGS_WRONG;
}

void record_request_release(struct record_request *request)
{
	push_request_release(&request->push);
	selection_release(&request->selection);
	interval_choice_release(&request->intervals);
	ringtap_events_free(request->triggers);
}
