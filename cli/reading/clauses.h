/* The flags that make up a query. Functions that return false have said why. */
#pragma once

#include <ringtap/query.h>

#include "cli.h"

enum {
	CLAUSE_COUNT = RINGTAP_CLAUSE_FOLD + 1
};

/* How messages spell the flag. */
const char *clause_flag(enum ringtap_clause kind);
/* Adds the values of one flag to the query. */
bool clause_parse(struct ringtap_query *query, enum ringtap_clause clause, const char *text);
