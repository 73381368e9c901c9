#include "record/usage.h"

#include "push/request.h"

static const struct flag flags[] = {
	{ 'o', "output", "FILE", "Write to FILE, or to a pipe with - (default: perf.data)" },
	{ 'q', "quiet", NULL, "Say nothing unless something fails" },
	{ 'v', "verbose", NULL, "Say how each event was opened" },
	{ 0 },
};

static const struct flag further_flags[] = {
	{ FLAG_OFF_CPU, "off-cpu", NULL, "Also record where threads wait, and for how long" },
	{ FLAG_NO_RUNTIMES, "no-runtimes", NULL,
	  "Leave out the frames of Python, Java and the like" },
	{ FLAG_NO_JOIN, "no-join", NULL, "Never complete a stack that is deeper than the window" },
	{ FLAG_NO_UNWIND, "no-unwind", NULL,
	  "Keep raw stacks; the file then holds memory contents" },
	{ 'd', "data", NULL, "Record the address of the data that was touched" },
	{ 'W', "weight", NULL, "Record the cost of each access, where the hardware gives one" },
	{ 'R', "raw-samples", NULL, "Record raw data and the CPU for every event" },
	{ 'P', "period", NULL, "Record the period in each sample, even with -c" },
	{ 'b', "branch-any", NULL, "Record the last branches taken" },
	{ 'j', "branch-filter", "KINDS", "The same for some kinds, as any_call,u" },
	{ 'k', "clockid", "CLOCK",
	  "monotonic (the default), monotonic_raw, realtime, boottime or tai" },
	{ FLAG_SAMPLE_CPU, "sample-cpu", NULL, "Record each sample's CPU" },
	{ FLAG_SWITCH_EVENTS, "switch-events", NULL, "Record context switches" },

	{ 0, NULL, NULL, "When" },
	{ 'D', "delay", "TIME", "Begin after so many milliseconds; -1 waits for --control" },
	{ FLAG_DURATION, "duration", "TIME",
	  "Stop recording after so long, as 30s or 5m; a command runs on" },
	{ FLAG_MAX_SIZE, "max-size", "SIZE", "The same at this size, as 100M" },
	{ FLAG_CONTROL, "control", "CHANNEL",
	  "Obey enable, disable, snapshot, stop, ping and evlist\nfrom fifo:PATH[,ANSWERS] or fd:N[,M]" },
	{ FLAG_READY_FD, "ready-fd", "N", "Write a line to descriptor N once recording has begun" },

	{ 0, NULL, NULL, "Flight recording and rotation" },
	{ FLAG_OVERWRITE, "overwrite", NULL,
	  "Keep only the latest samples, and write them on SIGUSR2\nand at the end" },
	{ 'S', "snapshot", "[=SIZE]", "The same for a hardware trace" },
	{ FLAG_SWITCH_OUTPUT, "switch-output", "[=WHEN]",
	  "Begin a new file on SIGUSR2, or at a size or time, as 1G or 60s" },
	{ FLAG_SWITCH_OUTPUT_EVENT, "switch-output-event", "EVENTS",
	  "Begin a new file when one of these events happens" },
	{ FLAG_SWITCH_MAX_FILES, "switch-max-files", "N", "Keep only the last N files" },
	{ FLAG_TIMESTAMP_FILENAME, "timestamp-filename", NULL,
	  "Add the time at which it ends to the file's name" },

	{ 0, NULL, NULL, "Rings and writing" },
	{ 'm', "mmap-pages", "N[,AUX]", "The size of each ring, in pages or as 16M" },
	{ 'z', "compression-level", "[=LEVEL]", "Compress with zstd, from 1 to 22" },
	{ FLAG_AIO, "aio", "[=N]", "Keep N writes in flight through io_uring (default: 4)" },
	{ FLAG_MMAP_FLUSH, "mmap-flush", "SIZE",
	  "The least amount that is worth draining from a ring" },
	{ FLAG_PER_THREAD, "per-thread", NULL, "Use a ring for each thread; implies --no-inherit" },
	{ FLAG_THREADS, "threads", "[=GROUP]",
	  "A reader for each cpu (the default), core, package or numa node" },
	{ FLAG_AFFINITY, "affinity", "node|cpu",
	  "Read each ring on its node or CPU, into that node's memory" },
	{ 'r', "realtime", "PRIORITY", "Run the recorder with this SCHED_FIFO priority" },

	/* perf's flags for what ringtap always does, accepted so that perf's command lines work. */
	{ 'T', "timestamp", NULL, NULL },
	{ 's', "stat", NULL, NULL }, /* `report -T` needs only the thread of each sample */
	{ 'N', "no-buildid-cache", NULL, NULL },
	{ FLAG_ALREADY_SO, "no-bpf-event", NULL, NULL },
	{ FLAG_ALREADY_SO, "buildid-mmap", NULL, NULL },
	{ FLAG_ALREADY_SO, "tail-synthesize", NULL, NULL },
	{ 0 },
};

const struct usage record_usage = {
	.command = "record",
	.synopsis = "[FLAGS] [--] COMMAND [ARGUMENTS]",
	.summary =
		"Samples a command and all that it starts, or another target, and writes whole stacks\nto a perf.data file. The exit status is the command's.",
	.flags = { flags, target_flags, sampling_flags, further_flags, push_flags },
	.examples = "ringtap record -- g++ -O2 -c big.cpp\n"
		    "ringtap record -F 999 -p 4211 --duration 30s\n"
		    "sudo ringtap record -a -z -- sleep 10\n"
		    "ringtap record --overwrite --switch-output -p 4211\n"
		    "ringtap record --push http://localhost:4040 -- ./server",
	.lacking = " -I --all-cgroups --aux-sample --code-page-size --data-page-size"
		   " --debuginfod --dry-run --exclude-perf --intr-regs --kcore"
		   " --kernel-callchains --namespaces --no-buffering --num-thread-synthesize"
		   " --phys-data --proc-map-timeout --running-time --sample-identifier"
		   " --setup-filter --strict-freq --synth --timestamp-boundary --transaction"
		   " --user-regs --vmlinux ",
	.takes_arguments = true,
};
