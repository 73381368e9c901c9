/* Reading the words of an event's description, and the names in a folder of sysfs or tracefs. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Drops the space around a word, in place. */
char *word_trim(char *word);
/* Decimal, or hexadecimal after 0x, with nothing else. */
MUST_CHECK bool word_number(const char *word, uint64_t *number);
/* The index of the word in the NULL-terminated `choices`, ignoring case, or -1. */
int word_index(const char *word, const char *const *choices);

/* It owns its names. All zeros is empty. */
typedef VECTOR(char *) name_list;

/*
 * Adds the names in PARENT/CHILD that do not start with a dot, and sorts the list. An unreadable
 * folder counts as empty. Returns false if memory ran out.
 */
MUST_CHECK bool name_list_read(name_list *names, const char *parent, const char *child);
/* Finds a name, ignoring case. Returns the list's spelling of it, or NULL. */
const char *name_list_find(const name_list *names, const char *name);
void name_list_release(name_list *names);
