/*
 * The tracepoint sched:sched_wakeup, which the kernel also gives to the events of the thread that
 * is woken. It shows when a thread that was blocked begins to wait for a CPU.
 */
#pragma once

#include "base/base.h"

struct wake_ups {
	uint64_t id;	 /* for attr.config */
	uint32_t tid_at; /* the offset of the woken thread's id among the fields */
};

/* Returns false if this process may not use it, or could not make sense of its ids. */
MUST_CHECK bool wake_ups_find(struct wake_ups *wake_ups);
/* The offset of the woken thread's id, from the format of a wake-up; or 0. */
uint32_t wake_up_tid_offset(const char *format);
