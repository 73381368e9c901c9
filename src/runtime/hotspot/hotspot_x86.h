/* The instructions with which HotSpot builds and removes frames on x86-64. */
#pragma once

#include "runtime/hotspot/hotspot_sites.h"

enum {
	/* So many bytes must lie before and after `code`, which is the next instruction. */
	HOTSPOT_CODE_REACH = 16
};

/* An nmethod's frame, before and after the place where the JVM takes it to be complete. */
enum hotspot_shape hotspot_x86_prologue(const unsigned char *code);
enum hotspot_shape hotspot_x86_body(const unsigned char *code);
bool hotspot_x86_follows_call(const unsigned char *code);
/* Whether these three bytes begin a poll for a safepoint. */
bool hotspot_x86_is_poll(const unsigned char *code);
/* Finds the instructions of a codelet whose `start` and `is_entry` are set. */
void hotspot_x86_survey(struct hotspot_codelet *codelet, const unsigned char *code, size_t size);
