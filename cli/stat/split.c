#include "stat/split.h"

#include "terminal/text.h"

const struct split_style split_styles[] = {
	[SPLIT_THREAD] = { "--per-thread", "thread", "thread", 24 },
	[SPLIT_CPU] = { "-A", "CPU", "cpu", 7 },
	[SPLIT_CORE] = { "--per-core", "core", "core", 18 },
	[SPLIT_DIE] = { "--per-die", "die", "die", 12 },
	[SPLIT_SOCKET] = { "--per-socket", "socket", "socket", 6 },
	[SPLIT_NODE] = { "--per-node", "node", "node", 6 },
};

struct part_key part_key_of(enum split split, const struct ringtap_count *count)
{
	struct part_key key = { 0 };

	if (!split_sums_cpus(split)) {
		key.numbers[0] = split == SPLIT_THREAD ? count->tid : count->cpu;
		return key;
	}
	key.numbers[0] = ringtap_cpu_position(count->cpu, split == SPLIT_NODE ? RINGTAP_CPU_NODE
									      : RINGTAP_CPU_SOCKET);
	if (split == SPLIT_DIE || split == SPLIT_CORE)
		key.numbers[1] = ringtap_cpu_position(count->cpu, RINGTAP_CPU_DIE);
	if (split == SPLIT_CORE)
		key.numbers[2] = ringtap_cpu_position(count->cpu, RINGTAP_CPU_CORE);
	/* Some kernels give -1 for a level that the machine does not have. */
	for (size_t i = 0; i < COUNT_OF(key.numbers); i++)
		if (key.numbers[i] < 0)
			key.numbers[i] = 0;
	return key;
}

int part_key_compare(const struct part_key *a, const struct part_key *b)
{
	for (size_t i = 0; i < COUNT_OF(a->numbers); i++)
		if (a->numbers[i] != b->numbers[i])
			return a->numbers[i] < b->numbers[i] ? -1 : 1;
	return 0;
}

char *part_label(enum split split, const struct ringtap_count *count)
{
	const struct part_key key = part_key_of(split, count);
	const int32_t *numbers = key.numbers;
	char label[128];

	switch (split) {
	case SPLIT_THREAD:
		snprintf(label, sizeof(label), "%s-%d", count->thread_name, numbers[0]);
		break;
	case SPLIT_CORE:
		snprintf(label, sizeof(label), "S%d-D%d-C%d", numbers[0], numbers[1], numbers[2]);
		break;
	case SPLIT_DIE:
		snprintf(label, sizeof(label), "S%d-D%d", numbers[0], numbers[1]);
		break;
	case SPLIT_SOCKET:
		snprintf(label, sizeof(label), "S%d", numbers[0]);
		break;
	case SPLIT_NODE:
		snprintf(label, sizeof(label), "N%d", numbers[0]);
		break;
	default:
		snprintf(label, sizeof(label), "CPU%d", numbers[0]);
		break;
	}
	return text_printable(label);
}
