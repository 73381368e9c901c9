/*
 * What the arguments and the result of each system call are. A signature has a letter for each
 * argument, and may end in = and one for the result:
 *
 *	i, l, u		an int, a long, or an unsigned long
 *	x, *		bits, or a pointer
 *	o		a mode; m, a mode that counts only if the flags before it make a file
 *	f, d		a descriptor; a folder's, which may be AT_FDCWD
 *	p, t		a path, or other text
 *	other letters	a set of names in tables.h
 *	=*, =o		an address, or a mode
 *	=f, =p		a descriptor, or one of the call's path
 */
#pragma once

/* A call that is not known has six arguments of bits. */
const char *signature_of(const char *call);
