/* Costs on the two sides of a diff, and whether chance explains their difference. */
#pragma once

#include <ringtap/diff.h>

#include "profile/profile.h"

/* For one comparison, the standard deviations up to which a difference is noise. */
#define NOISE_DEVIATIONS 3.0

enum side {
	BEFORE,
	AFTER,
	SIDES
};

static inline enum side other_side(enum side side)
{
	return side == BEFORE ? AFTER : BEFORE;
}

struct account {
	struct ringtap_cost all[SIDES];
	/* The part of each cost that is an estimate. Waits are not: every one is timed. */
	struct ringtap_cost sampled[SIDES];
};

void account_add(struct account *sum, const struct account *account);
/* `part` is a part of `whole`. */
struct account account_without(const struct account *whole, const struct account *part);

static inline bool account_is_empty(const struct account *account)
{
	return !account->all[BEFORE].samples && !account->all[AFTER].samples;
}

/* Whether it has enough samples to ever differ beyond noise. */
bool account_is_testable(const struct account *account);

/* Accounts by a key. All zeros is an empty ledger. */
struct ledger {
	struct map numbers; /* + 1 */
	VECTOR(struct account) accounts;
};

/* Returns false if memory ran out. */
MUST_CHECK bool ledger_add(struct ledger *ledger, uint64_t key, const struct account *account);
/* NULL if nothing was added under the key. */
const struct account *ledger_find(const struct ledger *ledger, uint64_t key);
void ledger_release(struct ledger *ledger);

struct judge {
	double scale;	      /* of the earlier side's weights */
	double whole;	      /* the earlier total, scaled */
	double period[SIDES]; /* the mean weight of a sample */
	double deviations;    /* the standard deviations up to which a difference is noise */
};

/* A judge of one comparison. */
struct judge judge_new(const struct account *total, bool by_share);
/* One under which `tests` comparisons together err as rarely as one does at three deviations. */
struct judge judge_of_many(struct judge judge, size_t tests);

double judge_weight(const struct judge *judge, const struct account *account, enum side side);
double judge_difference(const struct judge *judge, const struct account *account);
bool judge_is_noise(const struct judge *judge, const struct account *account);
/* Sets the costs, the growth and the verdict, and no names. */
struct ringtap_change judge_change(const struct judge *judge, const struct account *account);
