/* The line of one sample. */
#include <inttypes.h>

#include "script/script.h"

enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 7,
	NANOSECONDS = 1000000000,
};

static void put_comm(struct script_text *text, const struct ringtap_sample *origin, size_t width)
{
	char number[16];
	const char *comm = origin->comm;

	if (*comm == '[' && !strcmp(comm, "[unknown]")) {
		snprintf(number, sizeof(number), ":%d", origin->tid);
		comm = number;
	}
	put_name(text, comm, width);
	put_text(text, " ");
}

static void put_thread(struct script_text *text, unsigned fields,
		       const struct ringtap_sample *origin)
{
	put_signed(text, fields & FIELD_PID ? origin->pid : origin->tid, ID_WIDTH);
	if (fields & FIELD_PID && fields & FIELD_TID) {
		put_text(text, "/");
		size_t start = text->size;

		put_signed(text, origin->tid, 0);
		put_padding(text, start, ID_WIDTH);
	}
	put_text(text, " ");
}

static void put_misc(struct script_text *text, const struct perf_event_header *header)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };
	const size_t start = text->size;
	const uint32_t type = header->type;

	put_text(text, modes[header->misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    header->misc & PERF_RECORD_MISC_MMAP_DATA)
		put_text(text, "M");
	if (type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
		put_text(text, "E");
	if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    header->misc & PERF_RECORD_MISC_SWITCH_OUT)
		put_text(text, header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	put_padding(text, start, 6);
}

static void put_time(struct script *script, uint64_t stamp)
{
	struct script_text *text = &script->text;
	const uint64_t base = script->times == TIMES_ABSOLUTE ? 0 : script->base_time ?: stamp;
	const uint64_t time = stamp < base ? base - stamp : stamp - base;
	char seconds[32];

	script->base_time = script->times == TIMES_SINCE_PREVIOUS ? stamp : base;
	/* A wait is printed when it ends, with the time at which it began. */
	if (stamp < base) {
		snprintf(seconds, sizeof(seconds), "-%" PRIu64, time / NANOSECONDS);
		put_name(text, seconds, 5);
	} else {
		put_unsigned(text, time / NANOSECONDS, 5, ' ');
	}
	put_text(text, ".");
	if (script->shows_nanoseconds)
		put_unsigned(text, time % NANOSECONDS, 9, '0');
	else
		put_unsigned(text, time % NANOSECONDS / 1000, 6, '0');
	put_text(text, ": ");
}

void script_add_prefix(struct script *script, unsigned fields, const struct ringtap_sample *origin,
		       const struct perf_event_header *header)
{
	struct script_text *text = &script->text;

	if (fields & FIELD_COMM)
		put_comm(text, origin, fields & FIELD_STACK ? 0 : COMM_WIDTH);
	if (fields & (FIELD_PID | FIELD_TID))
		put_thread(text, fields, origin);
	if (fields & FIELD_CPU && origin->cpu < 0) {
		put_format(text, "[%03d] ", origin->cpu);
	} else if (fields & FIELD_CPU) {
		put_text(text, "[");
		put_unsigned(text, (uint64_t)origin->cpu, 3, '0');
		put_text(text, "] ");
	}
	if (fields & FIELD_MISC)
		put_misc(text, header);
	if (fields & FIELD_TIME)
		put_time(script, origin->time);
}

static bool counts_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/*
 * perf has columns for the symbol of the data that a fault touched. ringtap symbolizes only code.
 */
static void put_address(struct script_text *text, unsigned fields,
			const struct perf_event_attr *attr, uint64_t address)
{
	put_hex(text, address, 16);
	if (fields & FIELD_SYMBOL && counts_faults(attr))
		put_text(text, " [unknown]");
	if (fields & FIELD_BINARY && counts_faults(attr))
		put_text(text, " ([unknown])");
}

/* The kernel's headers name these bits only from 6.1 on. */
static void put_branch_kind(struct script_text *text, const struct perf_branch_entry *branch)
{
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
	};
	static const char *const speculations[4] = { "-", "SPEC_WRONG_PATH",
						     "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH" };
	uint64_t flags;

	memcpy(&flags, &branch->to + 1, sizeof(flags));
	put_text(text, types[branch->type]);
	put_text(text, "/");
	put_text(text, speculations[flags >> 24 & 3]);
}

static void put_branch(struct script_text *text, const struct perf_branch_entry *branch)
{
	put_text(text, " 0x");
	put_hex(text, branch->from, 0);
	put_text(text, "/0x");
	put_hex(text, branch->to, 0);
	put_text(text, branch->predicted ? "/P" : branch->mispred ? "/M" : "/-");
	put_text(text, branch->in_tx ? "/X" : "/-");
	put_text(text, branch->abort ? "/A/" : "/-/");
	put_unsigned(text, branch->cycles, 0, ' ');
	put_text(text, "/");
	put_branch_kind(text, branch);
	put_text(text, " ");
}

bool script_add_sample(struct script *script, unsigned fields, const struct ringtap_record *record)
{
	const struct ringtap_sample *sample = record->sample;
	const struct ringtap_event *event =
		ringtap_recording_event(script->recording, sample->event);
	struct script_text *text = &script->text;
	const char *trace = NULL;

	if (fields & FIELD_TRACE && failed(ringtap_sample_trace_text(sample, &trace)))
		return false;
	script_add_prefix(script, fields, sample, record->header);
	if (fields & FIELD_PERIOD) {
		put_unsigned(text, sample->period, 10, ' ');
		put_text(text, " ");
	}
	if (fields & FIELD_EVENT) {
		put_name(text, event->name, script->event_name_width);
		put_text(text, ": ");
	}
	if (trace)
		put_name(text, trace, 0);
	if (fields & FIELD_ADDRESS)
		put_address(text, fields, event->attr, sample->address);
	if (fields & FIELD_IP && !script_add_frames(script, fields, sample))
		return false;
	for (uint32_t i = 0; fields & FIELD_BRANCHES && i < sample->branch_count; i++)
		put_branch(text, &sample->branches[i]);
	put_text(text, "\n");
	return true;
}
